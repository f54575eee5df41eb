limits:
  max_rounds: 50
