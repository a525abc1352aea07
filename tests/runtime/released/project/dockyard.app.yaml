name: slipway
version: 1.0.0
description: A project as release 0.1.0 generated it. Its tasks last a century, so that its store keeps.

tasks: {default_ttl_millis: 3153600000000, max_ttl_millis: 3153600000000}

tools:
  - name: repair
    description: Quote, ask, and report what is stored.
    output: slipway.contracts.Bill
    task_support: required
