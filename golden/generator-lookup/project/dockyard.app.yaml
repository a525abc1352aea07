name: harbour
version: 0.1.0
generators:
  - {name: dosc, out: docs}
  - {name: docs, out: ../elsewhere}
  - {name: csv, command: [csv]}
