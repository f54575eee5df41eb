limits:
  max_rounds: 10
