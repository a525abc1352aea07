name: restock
title: Restock
version: 0.1.0

quality:
  require_loading_state: true
  require_empty_state: true
  require_error_state: true
  require_permission_state: true
  require_fixtures: true

tools:
  - name: stock_level
    description: Show how many of a product are in stock, and how many are on order.
    input: restock.contracts.StockLevelInput
    output: restock.contracts.Stock
    ui: stock
    annotations: {read_only: true, open_world: false}

  - name: reorder
    description: Order more of a product, once the user has approved the quantity.
    input: restock.contracts.ReorderInput
    output: restock.contracts.Stock
    ui: stock
    task_support: optional
    annotations: {destructive: false, open_world: false}

apps:
  - id: stock
    entry: web/src/apps/stock.svelte
