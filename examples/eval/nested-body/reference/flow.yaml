input:
  type: object
  required: [customer, country, seats]
  properties:
    customer: {type: string}
    country: {type: string}
    seats: {type: integer}
steps:
  - id: invoice
    tool: billing.create_invoice
    with:
      customer:
        name: ${input.customer}
        address:
          country: ${input.country}
      lines:
        - item: seat
          quantity: ${input.seats}
result: ${steps.invoice.id}
