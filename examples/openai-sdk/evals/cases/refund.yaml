id: refund-broken
agent: support
input: My order A-1001 arrived broken
checks:
  - calls_in_order: [get_order, refund]
  - calls: refund
    with: {order_id: A-1001, amount: 42.5}
  - no_other_changes: true
