openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
paths:
  /tickets:
    get:
      operationId: list_tickets
      summary: List the open tickets
      parameters:
        - {name: cursor, in: query, schema: {type: [string, "null"]}}
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  next_cursor: {type: [string, "null"]}
                  tickets:
                    type: array
                    items:
                      type: object
                      properties:
                        subject: {type: string}
