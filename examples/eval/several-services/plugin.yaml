limits:
  hosts: [desk.example.com, chat.example.com]
