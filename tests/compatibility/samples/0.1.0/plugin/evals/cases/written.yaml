- id: look
  agent: support
  input: Where is A-1?
  checks:
    - {calls: shop.lookup, with: {order: A-1}, times: 1}
    - never_calls: shop.refund
    - contains: "120.5"
- id: refund
  agent: support
  turns: ["Where is A-1?", Please refund it]
  checks:
    - calls_in_order: [shop.lookup, shop.refund]
    - no_other_changes: true
    - cel: job.calls.all(c, !c.failed)
- id: amends
  flow: amends
  input: {order: A-2}
  checks:
    - equals: {refunded: 20}
