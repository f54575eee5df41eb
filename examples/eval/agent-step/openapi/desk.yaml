openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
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
