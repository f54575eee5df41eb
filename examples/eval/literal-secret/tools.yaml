sources:
  chat:
    openapi: openapi/chat.yaml
