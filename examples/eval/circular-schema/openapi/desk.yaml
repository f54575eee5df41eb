openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
paths:
  /comments/{comment_id}:
    get:
      operationId: get_comment
      summary: Get a comment with its replies
      parameters:
        - {name: comment_id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The comment
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Comment"
components:
  schemas:
    Comment:
      type: object
      properties:
        text: {type: string}
        replies:
          type: array
          items: {$ref: "#/components/schemas/Comment"}
