name: harbour
version: 0.1.0
package: port.harbour
tools:
  - {name: find, input: port.harbour.contracts.Berth, handler: port.harbour.berths.find}
generators:
  - {name: python, out: src/port/harbour/wiring}
  - {name: jsonschema, out: schemas}
  - {name: typescript, out: client/types/}
  - {name: fixtures, enabled: false}
