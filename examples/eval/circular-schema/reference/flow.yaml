input:
  type: object
  required: [comment_id]
  properties:
    comment_id: {type: string}
steps:
  - id: comment
    tool: desk.get_comment
    with:
      comment_id: ${input.comment_id}
result: ${steps.comment.replies.map(reply, reply.text)}
