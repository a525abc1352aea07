name: harbour
version: 0.1.0
tools:
  - {name: ping, description: Ping.}
