openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
paths:
  /tickets/{ticket_id}/close:
    post:
      operationId: close_ticket
      summary: Close a ticket
      parameters:
        - {name: ticket_id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is closed}
