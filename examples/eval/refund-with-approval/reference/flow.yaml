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
  - id: review
    approval: Refund ${steps.invoice.total} for invoice ${input.invoice_id}?
  - id: refund
    tool: billing.refund_invoice
    with:
      invoice_id: ${input.invoice_id}
      amount: ${steps.invoice.total}
result:
  refunded: ${steps.invoice.total}
