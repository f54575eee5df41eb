harness:
  command: [python, agent.py]
  own_tools: safe # they run in every replay, and touch nothing
