openapi: 3.1.0
info: {title: Billing, version: "1"}
servers:
  - url: https://billing.example.com/v1
security:
  - bearer: []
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
  /invoices/{invoice_id}/refunds:
    post:
      operationId: refund_invoice
      summary: Refund an invoice
      parameters:
        - {name: invoice_id, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: {type: number}
      responses:
        "204": {description: It is refunded}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
