limits:
  hosts: [desk.example.com]
