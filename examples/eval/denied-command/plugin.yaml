limits:
  deny_steps: [command]
