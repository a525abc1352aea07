name: harbour
version: 0.1.0
tools:
  - {name: find, description: Find., input: harbour.contracts.Find}
