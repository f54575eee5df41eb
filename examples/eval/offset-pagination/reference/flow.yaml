steps:
  - id: pages
    loop:
      offset: 0
      ids: []
    max_rounds: 20
    steps:
      - id: page
        tool: billing.list_invoices
        with:
          offset: ${offset}
          limit: 100
    next:
      offset: ${offset + size(steps.page.invoices)}
      ids: ${ids + steps.page.invoices.map(invoice, invoice.id)}
    until: offset >= steps.page.count
result: ${steps.pages.ids}
