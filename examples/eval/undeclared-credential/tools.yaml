sources:
  weather:
    openapi: openapi/weather.yaml
    credentials: {api_key: WEATHER_KEY}
