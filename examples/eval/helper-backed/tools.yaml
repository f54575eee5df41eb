sources:
  billing:
    openapi: openapi/billing.yaml
  money:
    python: tools/money.py
functions:
  money.format_euros: {class: read}
