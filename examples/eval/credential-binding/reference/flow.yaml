input:
  type: object
  required: [city, invoice_id]
  properties:
    city: {type: string}
    invoice_id: {type: string}
steps:
  - id: forecast
    tool: weather.get_forecast
    with:
      city: ${input.city}
  - id: invoice
    tool: billing.get_invoice
    with:
      invoice_id: ${input.invoice_id}
  - id: topic
    tool: chat.set_topic
    with:
      channel: office
      topic: ${steps.forecast.celsius} degrees, and the rent is ${steps.invoice.status}
