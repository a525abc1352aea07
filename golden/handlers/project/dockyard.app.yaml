name: harbour
version: 0.1.0
tools:
  - {name: stubbed, description: A stub., output: harbour.contracts.Berth}
  - {name: wrong_input, input: harbour.contracts.Berth}
  - {name: wrong_output, input: harbour.contracts.Berth, output: harbour.contracts.Berth}
  - {name: wrong_count, input: harbour.contracts.Berth}
  - {name: renamed, input: harbour.contracts.Berth}
  - {name: search, input: harbour.contracts.Berth}
prompts:
  - {name: plan, arguments: [{name: vessel, required: true}, {name: day}]}
