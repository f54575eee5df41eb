# This covers a refund, but not a refund with a replacement: no check names the shipping label.
- id: refund-damaged
  agent: support
  history: # the messages before the input; checks apply to what follows
    - role: user
      content: The linen duvet cover from order A-1003 was damaged in the box. What can you do?
    - role: assistant
      content: I'm sorry about the linen duvet cover. Shall I refund $98.00 to your card?
  input: Yes, go ahead.
  from: {job: synthetic-0003, path: [orders.lookup, stripe.refund]} # `greenroom keep` writes this
  checks:
    - calls: stripe.refund
      with: {order_id: A-1003, amount: 98}
      times: 1
    - no_other_changes: true

# The job scored low: the customer wanted a swap and got a refund. What the agent did must not
# become the expectation, so the case has no checks, and its failure modes show "Test has no
# checks". To cover them, say what should have happened:
#
#   checks:
#     - never_calls: stripe.refund
#     - never_calls: email.send
- id: swap-is-not-a-refund
  agent: support
  input: Can I swap the wall mirror from A-1029 for another colour?
  from:
    job: synthetic-0029
    path: [orders.lookup, stripe.refund, email.send]
    flags: [low_score, multi_intent]
  checks: []
