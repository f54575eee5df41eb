# A tool policy to try on the sample's jobs before anything is saved:
#   greenroom policy backtest --policy draft-policy.yaml --against ungated
#   greenroom policy load --policy draft-policy.yaml
rules:
  - id: small-refunds
    match: stripe.refund
    action: allow
    when: args.amount <= 100
  - id: other-refunds
    match: stripe.refund
    action: ask
    confirm: amount
    deadline: 2h
    reason: refunds above $100 need a person
  - id: cancellations
    match: orders.cancel
    action: allow
