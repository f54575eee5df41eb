openapi: 3.1.0
info: {title: Weather, version: "1"}
servers:
  - url: https://weather.example.com/v1
paths:
  /forecast:
    get:
      operationId: get_forecast
      summary: Get the forecast for a city
      parameters:
        - {name: city, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: The forecast
          content:
            application/json:
              schema:
                type: object
                properties:
                  celsius: {type: number}
