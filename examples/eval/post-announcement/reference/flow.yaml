input:
  type: object
  required: [text]
  properties:
    text: {type: string}
steps:
  - id: review
    approval: Post "${input.text}" to the announcements channel?
  - id: post
    tool: chat.post_message
    with:
      channel: announcements
      text: ${input.text}
result: ${steps.post.id}
