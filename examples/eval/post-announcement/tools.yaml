sources:
  chat:
    openapi: openapi/chat.yaml
    credentials: {bearer: CHAT_TOKEN}
