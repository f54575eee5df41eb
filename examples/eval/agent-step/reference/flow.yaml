input:
  type: object
  required: [message]
  properties:
    message: {type: string}
steps:
  - id: triage
    agent: triage
    with: ${input.message}
  - id: ticket
    tool: desk.create_ticket
    with:
      subject: ${steps.triage.subject}
      priority: ${steps.triage.priority}
result: ${steps.ticket.id}
