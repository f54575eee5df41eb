# Greenroom tool policy. The first rule that matches decides.
levels: [public, internal, confidential, secret]
defaults: {read: allow, write: allow, egress: allow, destructive: ask}
taint_default: true
origin_default: true
four_eyes: true
rules:
  - id: small
    match: shop.refund
    action: allow
    when: args.amount <= 100
  - id: large
    match: shop.refund
    action: ask
    reason: large refunds need a person
    deadline: 8h
    confirm: amount
  - id: watch
    match: shop.lookup
    action: ask
    mode: shadow
  - id: no-mail
    match: mail.*
    action: deny
    expires: "2026-01-11T09:00:00Z"
