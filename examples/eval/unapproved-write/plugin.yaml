limits:
  writes_need_approval: true
