swagger: "2.0"
info: {title: Weather, version: "1"}
host: weather.example.com
schemes: [https]
paths:
  /forecast:
    get:
      operationId: get_forecast
      summary: Get the forecast for a city
      parameters:
        - {name: city, in: query, required: true, type: string}
      responses:
        "200":
          description: The forecast
          schema:
            type: object
            properties:
              celsius: {type: number}
