steps:
  - id: forecast
    tool: weather.get_forecast
    with:
      city: Oslo
result: ${steps.forecast.celsius + ' degrees'}
