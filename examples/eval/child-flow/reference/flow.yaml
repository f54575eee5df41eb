input:
  type: object
  required: [city]
  properties:
    city: {type: string}
steps:
  - id: temperature
    flow: temperature
    with:
      city: ${input.city}
result: ${steps.temperature.celsius <= 0}
