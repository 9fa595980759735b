name: patchbay

services:
  gateway:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      target: ${GATEWAY_TARGET:-gateway}
      args: { EXTRA: "${GATEWAY_EXTRA:-}" }
    env_file: [{ path: .env, required: false }]
    environment:
      PATCHBAY_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
      PATCHBAY_OPENCODE__PASSWORD: ${OPENCODE_PASSWORD:?set it in .env}
    volumes:
      - ./patchbay.toml:/etc/patchbay/patchbay.toml:ro
      - state:/var/lib/patchbay
    # Loopback only, since /metrics and /readyz need no token.
    ports: ["127.0.0.1:8470:8470"]
    networks: [agent, storage]
    depends_on:
      redis: { condition: service_healthy }
      opencode: { condition: service_started }
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  redis:
    image: redis:8.8.0-alpine
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory 384mb --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    networks: [storage]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 60s
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  # The agent's shell runs here, so it gets neither .env nor the network that Redis is on.
  opencode:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      target: opencode
      args:
        AGENT_UID: ${AGENT_UID:-1000}
    environment:
      OPENCODE_SERVER_PASSWORD: ${OPENCODE_PASSWORD:?set it in .env}
      # OPENCODE_ENABLE_EXA: "1" # with [assistant] search = true
    volumes:
      - agent-home:/home/node
      - ${WORKSPACE:-workspace}:/workspace
    networks: [agent]
    init: false # the image has one that does not hold the password
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

networks:
  agent:
  storage:
    internal: true

volumes:
  state:
  redis:
  agent-home:
  workspace:
