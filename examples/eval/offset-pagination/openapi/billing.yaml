openapi: 3.1.0
info: {title: Billing, version: "1"}
servers:
  - url: https://billing.example.com/v1
paths:
  /invoices:
    get:
      operationId: list_invoices
      summary: List the invoices
      parameters:
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  count: {type: integer, description: Of all pages together}
                  invoices:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: string}
