steps:
  - id: deploy
    command: [make, deploy]
    timeout: 10m
