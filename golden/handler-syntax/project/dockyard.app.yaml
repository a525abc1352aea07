name: harbour
version: 0.1.0
tools:
  - {name: find, input: harbour.contracts.Berth, output: harbour.contracts.Berth}
