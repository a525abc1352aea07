name: harbour
version: 0.1.0
tools:
  - name: stock
    description: Counts what is in stock.
    input: harbour.contracts.Order
    output: harbour.contracts.Stock
    ui: card
    annotations: {read_only: true}
  - {name: ship, description: Ships an order., input: harbour.contracts.Order}
  - {name: confirm, description: Asks., task_support: optional}
  - {name: pay, description: Sends the user to a page., task_support: optional}
  - {name: haul, description: Works until it is cancelled., task_support: required}
  - {name: hoist, description: The same with an App., handler: harbour.handlers.haul, task_support: required, ui: card}
  - {name: sink, description: Raises in a task., task_support: required, ui: card}
prompts:
  - name: review
    description: Repeats its argument.
    arguments: [{name: code, required: true}]
resources:
  - {name: flag, description: A picture., uri: "harbour://flag", file: data/flag.png}
  - {name: logo, description: SVG as text., uri: "harbour://logo", mime_type: image/svg+xml}
  - {name: rates, description: JSON as bytes., uri: "harbour://rates", mime_type: application/json}
  - {name: charts, description: A path., uri: "harbour://charts{/path*}"}
apps:
  - {id: card, entry: card.html, display_modes: [inline, fullscreen]}
  - {id: other, entry: other.html}
