steps:
  - id: pages
    loop:
      cursor: first
    max_rounds: 50
    steps:
      - id: page
        tool: desk.list_tickets
        with:
          cursor: ${cursor}
    until: cursor == null
