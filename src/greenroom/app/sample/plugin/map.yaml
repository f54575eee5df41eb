# What the agent does for customers, and what is at stake in each.
#
# A job belongs to the first capability that has a function on its path, so the order matters.
# One that matches none falls under Look-ups, or under Conversation if it made no calls.
capabilities:
  - name: Refunds
    tools: [stripe.refund, shippo.create_label]
    risk: high # a job weighs 3 at high risk, 2 at medium and 1 at low
    # With a money field, coverage is the share of the money that went through tested paths.
    money: {tool: stripe.refund, field: amount}

  - name: Cancellations
    tools: [orders.cancel]
    risk: high

  - name: Store credit
    tools: [credit.issue]
    risk: medium
    # Greenroom suggests this field, but counts it only once you confirm it. Try it:
    # money: {tool: credit.issue, field: amount}

  - name: Address changes
    tools: [orders.update_address]
    risk: medium

  - name: Invoices
    tools: [email.*] # `*` is any run of characters
    risk: low

  - name: Disputes
    tools: [helpdesk.escalate]
    risk: medium

failures:
  # Every type of failure is looked for, unless you list some: `detect: [low_score, loop]`.
  escalation_tools: [helpdesk.escalate]
