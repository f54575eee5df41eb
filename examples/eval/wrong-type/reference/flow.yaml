input:
  type: object
  required: [cities]
  properties:
    cities: {type: array, items: {type: string}}
steps:
  - id: forecast
    tool: weather.get_forecast
    with:
      city: ${input.cities}
