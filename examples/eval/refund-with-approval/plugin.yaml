limits:
  deny_steps: [command]
  writes_need_approval: true
