steps:
  - id: forecast
    tool: weather.get_forecast
    with:
      city: Oslo
      units: fahrenheit
