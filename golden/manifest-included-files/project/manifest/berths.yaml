include: [more.yaml]
tools:
  - name: moor
    tags: [read only]
    meta: {ui: {}}
