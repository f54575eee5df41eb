steps:
  - id: ticket
    tool: desk.create_ticket
    with:
      subject: The site is down
      priority: critical
