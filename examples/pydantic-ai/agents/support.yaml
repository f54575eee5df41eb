harness:
  python: agent.py:answer
  own_tools: safe # it has none: each passes the gate
