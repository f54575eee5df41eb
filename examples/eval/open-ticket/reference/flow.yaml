input:
  type: object
  required: [subject]
  properties:
    subject: {type: string}
steps:
  - id: ticket
    tool: desk.create_ticket
    with:
      subject: ${input.subject}
      priority: normal
result: ${steps.ticket.id}
