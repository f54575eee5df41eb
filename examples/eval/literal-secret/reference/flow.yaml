steps:
  - id: topic
    tool: chat.set_topic
    with:
      token: made-up-0000-not-a-real-token
      channel: office
      topic: Closed on Friday
