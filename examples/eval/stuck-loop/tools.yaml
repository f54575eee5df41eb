sources:
  desk:
    openapi: openapi/desk.yaml
