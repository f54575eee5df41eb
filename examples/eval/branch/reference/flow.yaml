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
  - id: route
    if: steps.ticket.priority == 'low'
    then:
      - id: close
        tool: desk.close_ticket
        with:
          ticket_id: ${input.ticket_id}
      - id: closed
        value: closed
    else:
      - id: left
        value: left open
