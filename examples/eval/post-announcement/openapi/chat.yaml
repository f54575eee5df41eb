openapi: 3.1.0
info: {title: Team chat, version: "1"}
servers:
  - url: https://chat.example.com/v1
security:
  - bearer: []
paths:
  /channels:
    get:
      operationId: list_channels
      summary: List the channels
      responses:
        "200":
          description: Every channel
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
  /messages:
    post:
      operationId: post_message
      summary: Post a message to a channel
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [channel, text]
              properties:
                channel: {type: string}
                text: {type: string}
      responses:
        "201":
          description: The message
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
