sources:
  desk:
    openapi: openapi/desk.yaml
  chat:
    openapi: openapi/chat.yaml
