# A whole registry on one machine. See docs/operating.md.
name: dream-registry

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-registry: &registry
  <<: *service
  image: dream-registry
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://registry:${POSTGRES_PASSWORD:?set it in .env}@database/registry
    CELERY_BROKER_URL: redis://broker:6379/0
    REGISTRY_SECRET_KEY: ${REGISTRY_SECRET_KEY:?set it in .env}
  depends_on:
    prepare:
      condition: service_completed_successfully
    broker:
      condition: service_healthy

# The signing key and the git repository are in the volume `home`.
x-signing: &signing
  <<: *registry
  volumes:
    - home:/var/lib/dream-registry
    - backups:/var/backups/dream-registry
    - models:/var/cache/dream-registry

x-command: &command
  <<: *signing
  restart: "no"
  depends_on:
    database:
      condition: service_healthy

services:
  # Migrates, and makes the key at first start, before any other process can.
  prepare:
    <<: *command
    build:
      context: ..
      dockerfile: deploy/Containerfile
    command: dream-registry prepare

  web:
    <<: *registry
    command: gunicorn --config python:registry.services.web --bind 0.0.0.0:8000 registry.wsgi
    # It serves clones of the log, and does not see the key.
    volumes:
      - home:/var/lib/dream-registry:ro
      - models:/var/cache/dream-registry
    tmpfs:
      - /var/lib/dream-registry/keys
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 1m

  worker:
    <<: *signing
    command: dream-registry worker log notices

  matching:
    <<: *registry
    command: dream-registry worker papers matching
    volumes:
      - models:/var/cache/dream-registry

  schedule:
    <<: *registry
    command: dream-registry schedule

  # Its volume remembers what the operator has been told.
  watch:
    <<: *registry
    command: dream-registry watch
    volumes:
      - watch:/var/lib/dream-registry

  # docker compose run --rm manage COMMAND
  manage:
    <<: *command
    profiles: [commands]
    entrypoint: dream-registry

  database:
    <<: *service
    image: pgvector/pgvector:pg18
    # A failed statement may quote a dream, which no redaction could take out of a log.
    command: postgres -c jit=off -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 512mb
    environment:
      POSTGRES_USER: registry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=registry]
      interval: 5s
      start_period: 5m

  # It saves nothing: jobs find their work in the database.
  broker:
    <<: *service
    image: valkey/valkey:9
    command: [valkey-server, --save, "", --loglevel, warning]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443"]
    environment:
      REGISTRY_URL: ${REGISTRY_URL:?set it in .env}
      REGISTRY_UPSTREAM: web:8000
      CADDY_OPTIONS: ${CADDY_OPTIONS:-}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  backups:
  certificates:
  database:
  home:
  models:
  watch:
