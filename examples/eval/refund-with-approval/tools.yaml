sources:
  billing:
    openapi: openapi/billing.yaml
    credentials: {bearer: BILLING_TOKEN}
