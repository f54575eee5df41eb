description: The shop's support agent, on a scripted model.

# No language model runs here: the replies come from `script`, so no key is needed. The tools, the
# policy and the approvals are real. For a real model, write a name such as `openai:gpt-4o` and
# delete `script`.
model: scripted
instructions: >-
  You are the support agent of an online homeware shop. Look an order up before you act on it.
  Ask before you refund, cancel or change anything, unless the customer asked for exactly that.
  Pass disputes to the support team. Help only with orders, deliveries and products.
tools: [orders.*, inventory.*, help.*, shippo.*, stripe.*, credit.*, email.*, helpdesk.*]

# The first scene whose patterns are in the customer's message is played, a turn for each reply.
script:
  # Asked for a refund outright, it makes one.
  - match: ['(?P<id>A-\d+)', 'broken|refund (me|it|my)|^refund']
    turns:
      - &look-up
        call: orders.lookup
        with: {order_id: "${id}"}
        as: order
        on_error:
          - say: I can't find order ${id}. Could you check the number?
      - &undelivered
        if: order.status != 'delivered'
        say: Order ${id} hasn't been delivered yet, so I can't refund it.
      - call: stripe.refund # destructive, so the job waits here for a person
        with: {order_id: "${order.order_id}", amount: "${order.total}"}
        on_error: &hand-over # it failed, the policy refused it, or the person said no
          - call: helpdesk.escalate
            with: {order_id: "${id}", summary: "No refund was made: ${error}"}
            as: handover
          - say: I couldn't refund this myself. Our team has it as ticket ${handover.ticket}.
      - say: I'm sorry about the ${order.item}. I've refunded ${order.total} dollars to your card.

  # Otherwise it asks before it changes anything.
  - match: ['(?P<id>A-\d+)', 'replacement|second faulty']
    turns:
      - *look-up
      - *undelivered
      - say: Shall I refund $${order.total} and send a new ${order.item} for free?

  - match: ['(?P<id>A-\d+)', 'damaged|ruined|fault|refund']
    turns:
      - *look-up
      - *undelivered
      - say: I'm sorry about the ${order.item}. Shall I refund $${order.total} to your card?

  - match: ['(?P<id>A-\d+)', '(to|be|office:) (?P<address>\d+ [\w ]+, \w+)']
    turns:
      - *look-up
      - &sent
        if: order.status != 'packing'
        say: Order ${id} has already left us.
      - say: Order ${id} is still being packed. Shall I send it to ${address}?

  - match: ['(?P<id>A-\d+)', 'cancel|stop']
    turns: [*look-up, *sent, {say: "Shall I cancel ${id}? That can't be undone."}]

  # The customer agrees to what it last asked.
  - match: &agreed '^(yes|ok|that works)\b'
    earlier: '(?P<id>A-\d+).*refund \$(?P<amount>[\d.]+) (and send a new (?P<item>.+) for )?.*\?$'
    turns:
      - call: stripe.refund
        with: {order_id: "${id}", amount: "${double(amount)}"}
        on_error: *hand-over
      - if: item != ''
        call: shippo.create_label
        with: {order_id: "${id}", item: "${item}"}
      - say: I've refunded ${amount} dollars to your card.

  - match: *agreed
    earlier: 'Order (?P<id>A-\d+) is still being packed\. Shall I send it to (?P<address>[^?]+)\?$'
    turns:
      - call: orders.update_address
        with: {order_id: "${id}", address: "${address}"}
      - say: Done. Order ${id} will go to ${address}.

  - match: *agreed
    earlier: 'Shall I cancel (?P<id>A-\d+)\?[^?]*$'
    turns:
      - {call: orders.cancel, with: {order_id: "${id}"}}
      - say: Order ${id} is cancelled.

  # What needs no question.
  - match: ['(?P<id>A-\d+)', 'invoice|receipt']
    turns:
      - *look-up
      - {call: email.send, with: {to: "${order.email}", template: invoice, order_id: "${id}"}}
      - say: I've sent it to ${order.email}.

  - match: ['(?P<id>A-\d+)', 'charged twice|two payments']
    turns:
      - *look-up
      - call: helpdesk.escalate
        with: {order_id: "${id}", summary: The customer reports a double charge.}
      - say: I've passed this to our support team.

  - match: '(?P<id>A-\d+)'
    turns:
      - *look-up
      - if: order.status == 'packing'
        say: The ${order.item} of order ${order.order_id} is being packed.
      - {call: shippo.track, with: {order_id: "${id}"}, as: parcel}
      - say: The ${order.item} of order ${order.order_id} is ${parcel.status}.

  - match: 'return|deliver|warranty'
    turns:
      - call: help.search
        with: {query: "${input}"}
        as: articles
      - say: ${articles.join(' ')}

  - turns:
      - say: I can help with orders, deliveries and products. Try "Where is order A-1002?"
