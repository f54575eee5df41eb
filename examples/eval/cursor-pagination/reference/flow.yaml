steps:
  - id: pages
    loop:
      cursor: null
      tickets: []
    max_rounds: 50
    steps:
      - id: page
        tool: desk.list_tickets
        with:
          cursor: ${cursor}
    next:
      cursor: ${steps.page.next_cursor}
      tickets: ${tickets + steps.page.tickets}
    until: cursor == null
result: ${steps.pages.tickets.map(ticket, ticket.subject)}
