input:
  type: object
  required: [text]
  properties:
    text: {type: string}
steps:
  - id: paste
    tool: paste.create_paste
    with:
      text: ${input.text}
