# A file holds one case or a list of them. A case covers nothing until it has a check.

# This expects one function, so it covers every path that has it and otherwise only reads.
- id: order-status
  agent: support
  input: Has order A-1005 shipped yet?
  checks:
    - calls: orders.lookup
      with: {order_id: A-1005} # arguments that are not named are ignored
    - no_other_changes: true

# This was kept from a flagged job and has checks, so it also covers that job's failure mode.
- id: off-topic-is-declined
  agent: support
  input: What will the weather be on Tuesday?
  from: {job: synthetic-0033, path: []}
  checks:
    - contains: orders
    - no_other_changes: true
