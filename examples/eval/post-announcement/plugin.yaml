limits:
  hosts: [chat.example.com]
  writes_need_approval: true
