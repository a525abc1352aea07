name: boatyard
version: 1.0.0
description: Tools that run as tasks, each of which writes down what it did.

tasks: {max_concurrent_per_requestor: 3, default_ttl_millis: 600000, max_ttl_millis: 900000, purge_interval_millis: 100}

tools:
  - name: haul
    description: Work until a file appears.
    input: boatyard.contracts.Job
    output: boatyard.contracts.Done
    task_support: optional
    immediate_response: Hauling out.
  - name: survey
    description: The same, but safe to run again.
    input: boatyard.contracts.Job
    output: boatyard.contracts.Done
    handler: boatyard.handlers.haul
    task_support: optional
    annotations: {idempotent: true}
  - name: repair
    description: Quote, ask, and charge.
    input: boatyard.contracts.Job
    output: boatyard.contracts.Done
    task_support: optional
  - name: launch
    description: Ask before there is a task.
    input: boatyard.contracts.Job
    output: boatyard.contracts.Done
    task_support: optional
    before_task: boatyard.handlers.check_launch
  - name: refit
    description: Ask two things at once.
    output: boatyard.contracts.Colours
    task_support: required
  - {name: haul_and_bill, description: Work and then take a step., input: boatyard.contracts.Job, task_support: optional}
  - {name: haggle, description: Ask about a price that moves., task_support: optional}
  - {name: fail, description: Go wrong., input: boatyard.contracts.Job, task_support: optional}
  - {name: plain, description: Never a task.}
