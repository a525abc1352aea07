name: harbour
version: 0.1.0
apps:
  - {id: map, entry: map.html}
