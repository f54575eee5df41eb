openapi: 3.1.0
info: {title: Public pastes, version: "1"}
servers:
  - url: https://paste.example.com/v1
paths:
  /pastes:
    post:
      operationId: create_paste
      summary: Publish a text as a public paste
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string}
      responses:
        "204": {description: It is published}
