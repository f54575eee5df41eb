sources:
  paste:
    openapi: openapi/paste.yaml
