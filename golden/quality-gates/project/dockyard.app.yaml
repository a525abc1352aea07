name: harbour
version: 0.1.0
tools:
  - {name: find, input: harbour.contracts.Berth, output: harbour.contracts.Berth}
icons: [{src: "http://harbour.example/i.png", mime_type: png, sizes: [large]}]
auth: {issuer: "http://login.example", resource: "https://harbour.example/mcp#top"}
quality: {require_contract_tests: true, require_spec_compliance: true}
