name: harbour
version: 0.1.0
tools:
  - {name: find, input: harbour.contracts.Berth, ui: map}
apps:
  - id: map
    entry: map.html
    domain: harbour.host.example
    csp: {resource: ["https://*.tiles.example"]}
  - {id: spare, entry: spare.html}
quality: {require_fixtures: true, require_loading_state: true, require_error_state: true}
