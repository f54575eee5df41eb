input: {type: object, required: [order], properties: {order: {type: string}}}
steps:
  - {id: order, tool: shop.lookup, with: {order: "${input.order}"}}
  - {id: review, approval: "Refund ${steps.order.total} dollars?", deadline: 24h}
  - {id: paid, tool: shop.refund, with: {order: "${input.order}", amount: 20}}
result: ${steps.paid}
