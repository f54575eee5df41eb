rules:
  - {id: small, match: shop.refund, action: allow, when: args.amount <= 100}
  - id: large
    match: shop.refund
    action: ask
    confirm: amount
    deadline: 8h
    reason: large refunds need a person
  - {id: watch, match: shop.lookup, action: ask, mode: shadow}
  - {id: no-mail, match: mail.*, action: refuse, expires: "2026-01-11T09:00:00+00:00"}
