name: reviews
title: Code reviews
version: 0.1.0
description: Prompts for reviewing code against a checklist.

prompts:
  - name: review_code
    description: Review code against the checklist for its language.
    arguments:
      - {name: code, description: The code to review., required: true}
      - {name: language, description: Its language., complete: reviews.handlers.languages}
  - name: write_commit_message
    description: Write a commit message for a diff.
    arguments: [{name: diff, description: The output of git diff., required: true}]

resources:
  - name: checklist
    description: What to look for in one language.
    uri: reviews://checklists/{language}
    mime_type: text/markdown
    cache: {ttl_millis: 3600000, scope: public}
