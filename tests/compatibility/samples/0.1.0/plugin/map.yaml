capabilities:
  - name: Refunds
    tools: [shop.refund]
    risk: high
    money: {tool: shop.refund, field: amount}
failures:
  custom: [{name: threat, user_says: lawyer}]
