sources:
  weather:
    openapi: openapi/weather.yaml
