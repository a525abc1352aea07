name: harbour
version: 0.1.0
generators:
  - {name: fixtures, options: {al: true}}
  - {name: crashes, module: plugins.crashes, out: a}
  - {name: escapes, module: plugins.escapes, out: b}
  - {name: clashes, module: plugins.clashes, out: c}
  - {name: writes, module: plugins.writes, out: d}
  - {name: hangs, module: plugins.hangs, out: e, timeout_millis: 500}
  - {name: malformed, module: plugins.malformed, out: f}
  - {name: objects, module: plugins.objects, out: g}
