name: harbour
version: 0.1.0
title: Harbour
description: Berths and bookings.
instructions: Look a berth up before you book it.
website_url: https://harbour.example
icons: [{src: "https://harbour.example/i.png", mime_type: image/png, sizes: [48x48], theme: light}]

runtime:
  transports: [http]
  lifespan: harbour.lifecycle.lifespan
  max_request_bytes: 65536
  ui: {legacy_tool_meta: true}

auth:
  issuer: https://login.example
  resource: https://harbour.example/mcp
  required_scopes: [harbour]

tools:
  - name: find_berth
    title: Find a berth
    input: harbour.contracts.FindBerthInput
    output: harbour.contracts:BerthPage
    ui: berths
    annotations: {read_only: true, open_world: false}
    scopes: [berths:read]
    timeout_millis: 30000
  - name: berths.book
    description: Book a berth.
    input: harbour/contracts.Tool
    task_support: optional
    before_task: harbour.handlers.check_berth
    immediate_response: Booking.
  - name: list-sides
    description: List the sides of the quay.
    output: harbour.contracts.Sides
    visibility: [app]

prompts:
  - name: plan_arrival
    description: Draft an arrival plan.
    arguments:
      - {name: vessel, description: Vessel name, required: true, complete: harbour.handlers.vessels}
      - {name: tide-time}

resources:
  - name: tide_table
    uri: harbour://tides/{day}{?unit}
    mime_type: text/csv
    cache: {ttl_millis: 60000}
  - {name: rules, uri: "harbour://rules", file: rules.md}

apps:
  - id: berths
    entry: berths.html
    display_modes: [inline, fullscreen]
    csp: {resource: ["https://*.tiles.example"]}
    permissions: [geolocation]
    domain: harbour.host.example
    prefers_border: true

tasks: {default_ttl_millis: 60000}

generators:
  - name: docs
