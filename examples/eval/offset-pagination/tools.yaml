sources:
  billing:
    openapi: openapi/billing.yaml
