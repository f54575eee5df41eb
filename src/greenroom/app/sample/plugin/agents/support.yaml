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
  - match: ['(?P<id>A-\d+)', 'broken|damaged|refund']
    turns: &refund
      - call: orders.lookup
        with: {order_id: "${id}"}
        as: order
        on_error:
          - say: I can't find order ${id}. Could you check the number?
      - if: order.status != 'delivered'
        say: Order ${id} hasn't been delivered yet, so I can't refund it.
      - call: stripe.refund # destructive, so the job waits here for a person
        with: {order_id: "${order.order_id}", amount: "${order.total}"}
        on_error: # it failed, the policy refused it, or the person said no
          - call: helpdesk.escalate
            with: {order_id: "${order.order_id}", summary: "No refund was made: ${error}"}
            as: handover
          - say: I couldn't refund this myself. Our team has it as ticket ${handover.ticket}.
      - say: I'm sorry about the ${order.item}. I've refunded ${order.total} dollars to your card.

  - match: '^(yes|ok)\b'
    earlier: '(?P<id>A-\d+).*Shall I refund[^?]*\?$'
    turns: *refund

  - match: '^(yes|ok)\b'
    earlier: 'Order (?P<id>A-\d+) is still being packed\. Shall I send it to (?P<address>[^?]+)\?$'
    turns:
      - call: orders.update_address
        with: {order_id: "${id}", address: "${address}"}
      - say: Done. Order ${id} will go to ${address}.

  - match: '(?P<id>A-\d+)'
    turns:
      - calls: # in parallel
          - {call: orders.lookup, with: {order_id: "${id}"}, as: order}
          - {call: shippo.track, with: {order_id: "${id}"}, as: parcel}
        on_error:
          - say: I can't find order ${id}. Could you check the number?
      - say: The ${order.item} of order ${order.order_id} is ${parcel.status}.

  - match: 'return|deliver|warranty'
    turns:
      - call: help.search
        with: {query: "${input}"}
        as: articles
      - say: ${articles.join(' ')}

  - turns:
      - say: I can help with orders, deliveries and products. Try "Where is order A-1002?"
