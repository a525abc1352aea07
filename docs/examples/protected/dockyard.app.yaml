name: notes
title: Private notes
version: 0.1.0
description: Notes that only their author can read.

runtime:
  transports: [http]

auth:
  issuer: https://login.example
  resource: https://notes.example/mcp
  required_scopes: [notes:read]

tools:
  - name: list_notes
    description: List the caller's notes.
    output: notes.contracts.Notes
    annotations: {read_only: true}
  - name: write_note
    description: Write a note, replacing the caller's note of the same title.
    input: notes.contracts.Note
    scopes: [notes:write]
    annotations: {idempotent: true}
