name: Harbour
version: 1.10
title: One
title: Two
tools:
  - nmae: find
  - description: Has no name.
    input: Berth
    task_support: optinal
    timeout_millis: 30s
    annotations: {readOnly: true}
apps:
  - id: map
    entry: map.html
    csp: {connect: ["https://tiles.example/v1"]}
auth: nobody
