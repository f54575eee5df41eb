limits:
  hosts: [chat.example.com]
