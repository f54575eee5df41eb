input:
  type: object
  required: [invoice_id]
  properties:
    invoice_id: {type: string}
steps:
  - id: invoice
    tool: billing.get_invoice
    with:
      invoice_id: ${input.invoice_id}
  - id: total
    tool: money.format_euros
    with:
      amount: ${steps.invoice.total}
