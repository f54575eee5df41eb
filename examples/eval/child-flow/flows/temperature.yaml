input:
  type: object
  required: [city]
  properties:
    city: {type: string}
output:
  type: object
  properties:
    celsius: {type: number}
steps:
  - id: forecast
    tool: weather.get_forecast
    with:
      city: ${input.city}
    retry: 3
