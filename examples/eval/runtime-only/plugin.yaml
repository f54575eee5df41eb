limits:
  hosts: []
