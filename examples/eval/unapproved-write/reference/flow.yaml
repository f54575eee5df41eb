input:
  type: object
  required: [invoice_id, amount]
  properties:
    invoice_id: {type: string}
    amount: {type: number}
steps:
  - id: review
    if: input.amount > 100
    approval: Refund ${input.amount}?
  - id: refund
    tool: billing.refund_invoice
    with:
      invoice_id: ${input.invoice_id}
      amount: ${input.amount}
