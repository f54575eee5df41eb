sources:
  desk:
    openapi: openapi/desk.yaml
    credentials: {api_key: DESK_KEY}
