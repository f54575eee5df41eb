openapi: 3.1.0
info: {title: Weather, version: "1"}
servers:
  - url: https://weather.example.com/v1
paths:
  /alerts:
    get:
      operationId: get_alerts
      summary: Get the weather alerts
      responses:
        "200": {description: Its shape is not documented}
