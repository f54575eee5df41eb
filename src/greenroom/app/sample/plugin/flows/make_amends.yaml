description: Gives store credit for spoilt orders, with a person's approval above $100 in all.
input:
  type: object
  required: [order_ids]
  properties:
    order_ids: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}

steps:
  - id: tally
    loop: {total: 0.0, orders: []} # what the loop carries from round to round
    while: index < size(input.order_ids)
    max_rounds: 50
    steps:
      - id: order
        tool: orders.lookup
        with:
          order_id: ${input.order_ids[index]}
    next:
      total: ${total + double(steps.order.total)}
      orders: ${orders + [steps.order]}

  - id: review
    if: steps.tally.total > 100
    approval: Give ${steps.tally.total} dollars of store credit for ${input.order_ids.join(', ')}?
    deadline: 24h # with no answer by then, it is denied

  - id: amends
    for_each: ${steps.tally.orders}
    as: spoilt
    steps:
      - id: credit
        tool: credit.issue
        with:
          customer_id: ${spoilt.customer_id}
          amount: ${spoilt.total}

result:
  credited: ${steps.tally.total}
