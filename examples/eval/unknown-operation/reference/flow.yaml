steps:
  - id: forecast
    tool: weather.get_forcast
    with:
      city: Oslo
