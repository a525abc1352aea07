name: harbour
version: 0.1.0
tools:
  - {name: typo, input: harbour.contracts.Berht}
  - {name: no_module, input: harbour.contacts.Berth}
  - {name: not_a_type, input: harbour.contracts.LIMIT}
  - {name: not_an_object, input: harbour.contracts.Berths}
  - {name: no_json, input: harbour.contracts.Engine}
  - {name: arbitrary, input: harbour.arbitrary.Mooring}
  - {name: remote, output: harbour.contracts.Remote}
  - {name: invalid, output: harbour.contracts.Invalid}
  - {name: unfinished, output: harbour.contracts.Unfinished}
