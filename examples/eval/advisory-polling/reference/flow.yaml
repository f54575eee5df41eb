input:
  type: object
  required: [invoice_id]
  properties:
    invoice_id: {type: string}
steps:
  - id: watch
    loop:
      status: open
    max_rounds: 144
    steps:
      - id: pause
        wait: 10m
      - id: invoice
        tool: billing.get_invoice
        with:
          invoice_id: ${input.invoice_id}
    next:
      status: ${steps.invoice.status}
    until: status == 'paid'
