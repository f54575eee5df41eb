openapi: 3.1.0
info: {title: Billing, version: "1"}
servers:
  - url: https://billing.example.com/v1
paths:
  /invoices:
    post:
      operationId: create_invoice
      summary: Create an invoice
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [customer, lines]
              properties:
                customer:
                  type: object
                  required: [name, address]
                  properties:
                    name: {type: string}
                    address:
                      type: object
                      required: [country]
                      properties:
                        country: {type: string}
                lines:
                  type: array
                  items:
                    type: object
                    required: [item, quantity]
                    properties:
                      item: {type: string}
                      quantity: {type: integer, minimum: 1}
      responses:
        "201":
          description: The invoice
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
