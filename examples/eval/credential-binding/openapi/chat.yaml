openapi: 3.1.0
info: {title: Team chat, version: "1"}
servers:
  - url: https://chat.example.com/v1
paths:
  /topics:
    put:
      operationId: set_topic
      summary: Set the topic of a channel
      parameters:
        - {name: token, in: query, required: true, schema: {type: string}}
        - {name: channel, in: query, required: true, schema: {type: string}}
        - {name: topic, in: query, required: true, schema: {type: string}}
      responses:
        "204": {description: The topic is set}
