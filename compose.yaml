# A cluster on one machine. Untried: see docs/cluster.md, which also has its settings.
name: greenroom

x-greenroom: &greenroom
  build: .
  init: true # reaps the processes of tools
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  environment:
    GREENROOM_DB: postgresql://greenroom:${POSTGRES_PASSWORD:?choose one}@postgres/greenroom
    GREENROOM_TEMPORAL: temporal:7233
  env_file:
    - path: jobs.env # the keys of models and tools
      required: false
  depends_on:
    postgres: {condition: service_healthy}
    temporal: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: greenroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, greenroom]
      interval: 3s
      retries: 20

  # Temporal's development server: one process, one file, and no sign-in.
  temporal:
    image: temporalio/temporal:1.8.0
    restart: unless-stopped
    command: server start-dev --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    ports: ["127.0.0.1:8233:8233"] # its own pages
    volumes: ["temporal:/home/temporal"]
    healthcheck:
      test: [CMD, temporal, workflow, count]
      interval: 3s
      retries: 20

  edge:
    <<: *greenroom
    command: serve --host 0.0.0.0 --allow-host edge
    user: ${PLUGIN_OWNER:-10001} # the studio writes to the folder
    ports: ["127.0.0.1:4318:4318"]
    volumes:
      - type: bind
        source: ${PLUGIN:?name the folder of your plugin}
        target: /plugin

  node:
    <<: *greenroom
    command: node --pool default --host 0.0.0.0 --port 4318
    deploy: {replicas: 2}

volumes:
  postgres:
  temporal:
