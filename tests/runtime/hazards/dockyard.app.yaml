name: ferry
version: 1.0.0
description: Handlers that meet outages, stuck threads and exact numbers.

tools:
  - {name: charge, description: Take a step that waits for a file., input: ferry.contracts.Job}
  - {name: charge_briefly, description: The same within a limit., input: ferry.contracts.Job, handler: ferry.handlers.charge, timeout_millis: 1000}
  - {name: charge_later, description: The same as a task., input: ferry.contracts.Job, handler: ferry.handlers.charge, task_support: required}
  - {name: double, description: Double a step's Decimal after a question.}
  - {name: pay, description: Show exact numbers., input: ferry.contracts.Payment}
  - {name: connect, description: Send the user to a page., input: ferry.contracts.Job, task_support: optional}
  - {name: stick, description: Block a thread., input: ferry.contracts.Job}
  - {name: stick_briefly, description: The same within a limit., input: ferry.contracts.Job, handler: ferry.handlers.stick, timeout_millis: 200}
  - {name: stick_in_thread, description: The same from async code., input: ferry.contracts.Job, timeout_millis: 200}
  - {name: account, description: Wait and then name this launch's account., input: ferry.contracts.Job, task_support: optional, annotations: {read_only: true}}
  - {name: keep, description: Store a value under a key., input: ferry.contracts.Job, task_support: optional}
  - {name: pay_all, description: Take many steps., input: ferry.contracts.Job, task_support: required, annotations: {idempotent: true}}
  - {name: ask_and_connect, description: Gather a form and a page., input: ferry.contracts.Job}
  - {name: trip, description: Raise a cancellation that nobody asked for., task_support: optional}
  - {name: announce, description: Announce each note.}
  - {name: talk, description: Log at two levels.}

resources:
  - {name: note, description: A note that only its owner may read., uri: "ferry://notes/{owner}"}
