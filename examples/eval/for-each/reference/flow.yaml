input:
  type: object
  required: [ticket_ids]
  properties:
    ticket_ids: {type: array, items: {type: string}}
steps:
  - id: review
    approval: Close ${size(input.ticket_ids)} tickets?
  - id: each
    for_each: ${input.ticket_ids}
    as: ticket_id
    concurrency: 4
    steps:
      - id: close
        tool: desk.close_ticket
        with:
          ticket_id: ${ticket_id}
