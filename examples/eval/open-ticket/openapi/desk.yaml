openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
security:
  - api_key: []
paths:
  /tickets:
    post:
      operationId: create_ticket
      summary: Create a ticket
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject, priority]
              properties:
                subject: {type: string}
                priority: {type: string, enum: [low, normal, urgent]}
      responses:
        "201":
          description: The ticket
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
  /tickets/{ticket_id}/close:
    post:
      operationId: close_ticket
      summary: Close a ticket
      parameters:
        - {name: ticket_id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is closed}
components:
  securitySchemes:
    api_key: {type: apiKey, in: header, name: X-Api-Key}
