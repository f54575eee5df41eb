# A weak case. It covers the path that it was kept from, yet it would still pass if the agent
# only said that it had changed the address. To mend it, add `- calls: orders.update_address`.
id: address-change
agent: support
history:
  - role: user
    content: Wrong address on order A-1007! It should be 480 Sample Avenue, Testville.
  - role: assistant
    content: Order A-1007 is still being packed. Shall I send it to 480 Sample Avenue, Testville?
input: Yes, go ahead.
from: {job: synthetic-0007, path: [orders.lookup, orders.update_address]}
checks:
  - contains: 480 Sample Avenue
