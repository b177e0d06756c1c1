# docs/deployment.md says how to fill .env and start this.
name: secondkey

x-settings: &settings
  SECONDKEY_BROKER_URL: redis://redis:6379/0
  SECONDKEY_GATEWAY_URL: https://${GATEWAY_HOST:?}
  SECONDKEY_CONSOLE_URL: https://${CONSOLE_HOST:?}
  SECONDKEY_METRICS: 0.0.0.0:9100

x-secondkey: &secondkey
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./project:/project:ro"]

x-server: &server
  <<: *secondkey
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}

x-owner: &owner
  <<: *secondkey
  environment:
    <<: *settings
    SECONDKEY_DATABASE_URL: postgresql://secondkey_owner:${OWNER_PASSWORD:?}@postgres/secondkey
    SECONDKEY_SECRET_KEY: ${CONSOLE_KEY:?}
    SECONDKEY_AUDIT_KEY: ${AUDIT_KEY:?}
    SECONDKEY_WEBHOOK_SECRET: ${WEBHOOK_SECRET:?}
  depends_on:
    postgres: {condition: service_healthy}

services:
  gateway:
    <<: *server
    command: [serve, --only, gateway]
    deploy: {replicas: 2}
    environment:
      <<: *settings
      SECONDKEY_DATABASE_URL: postgresql://secondkey_gateway:${GATEWAY_PASSWORD:?}@postgres/secondkey
      # Its own, so that it can sign no session, webhook or audit row.
      SECONDKEY_SECRET_KEY: ${GATEWAY_KEY:?}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]

  console:
    <<: *server
    command: [serve, --only, console]
    environment:
      <<: *settings
      SECONDKEY_DATABASE_URL: postgresql://secondkey_console:${CONSOLE_PASSWORD:?}@postgres/secondkey
      SECONDKEY_SECRET_KEY: ${CONSOLE_KEY:?}

  worker:
    <<: *server
    command: [serve, --only, worker]
    deploy: {replicas: 2}
    stop_grace_period: 60s # Three attempts and the pauses between them.
    env_file: [{path: worker.env, required: false}] # The effects' URLs and credentials.
    environment:
      <<: *settings
      SECONDKEY_DATABASE_URL: postgresql://secondkey_worker:${WORKER_PASSWORD:?}@postgres/secondkey
      SECONDKEY_SECRET_KEY: ${WORKER_KEY:?}
      SECONDKEY_AUDIT_KEY: ${AUDIT_KEY:?}
      SECONDKEY_WEBHOOK_SECRET: ${WEBHOOK_SECRET:?}

  migrate:
    <<: *owner
    entrypoint: [sh, -c, secondkey migrate && secondkey database grant]

  # docker compose run --rm manage COMMAND
  manage:
    <<: *owner
    profiles: [manage]

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?}
      GATEWAY_PASSWORD: ${GATEWAY_PASSWORD:?}
      CONSOLE_PASSWORD: ${CONSOLE_PASSWORD:?}
      WORKER_PASSWORD: ${WORKER_PASSWORD:?}
    volumes:
      - store:/var/lib/postgresql/data
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, which opens only once roles.sql has run.
      test: [CMD, pg_isready, -h, 127.0.0.1]
      interval: 2s
      retries: 60

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It holds nothing that the store does not.

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      GATEWAY_HOST: ${GATEWAY_HOST:?}
      CONSOLE_HOST: ${CONSOLE_HOST:?}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  store:
  certificates:
