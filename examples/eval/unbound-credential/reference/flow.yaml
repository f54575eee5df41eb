steps:
  - id: topic
    tool: chat.set_topic
    with:
      channel: office
      topic: Closed on Friday
