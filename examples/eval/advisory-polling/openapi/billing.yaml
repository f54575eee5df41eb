openapi: 3.1.0
info: {title: Billing, version: "1"}
servers:
  - url: https://billing.example.com/v1
paths:
  /invoices/{invoice_id}:
    get:
      operationId: get_invoice
      summary: Get an invoice
      parameters:
        - {name: invoice_id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The invoice
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {type: string}
                  total: {type: number}
