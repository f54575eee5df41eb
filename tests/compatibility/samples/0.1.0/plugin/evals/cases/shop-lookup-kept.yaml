- id: shop-lookup-kept-turn-1
  description: Looks things up, and changes nothing.
  agent: support
  from:
    job: kept
    path: [shop.lookup]
    turn: 1
  input: Where is A-3?
  checks:
    - calls: shop.lookup
    - no_other_changes: true
