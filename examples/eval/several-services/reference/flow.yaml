input:
  type: object
  required: [ticket_id]
  properties:
    ticket_id: {type: string}
steps:
  - id: ticket
    tool: desk.get_ticket
    with:
      ticket_id: ${input.ticket_id}
  - id: post
    tool: chat.post_message
    with:
      channel: support
      text: ${steps.ticket.subject}
