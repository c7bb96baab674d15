# One daemon:    docker compose -f docker/compose.yaml up -d
# With workers:  docker compose -f docker/compose.yaml --env-file docker/workers.env up -d \
#                    --scale worker=4

name: bcore

x-bcore: &bcore
  image: bcore
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  bcored:
    <<: *bcore
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      BCORED_NATS: ${BCORED_NATS:-}
    ports: ["${BCORE_PUBLISH:-127.0.0.1:8470}:8470"]
    volumes: ["data:/data"]
    networks: [default, work]

  nats:
    profiles: [workers]
    image: nats:2.9-alpine
    restart: unless-stopped
    command: [--jetstream]  # the queue is in memory, and needs no volume
    networks: [work]

  worker:
    <<: *bcore
    profiles: [workers]
    command:
      - --worker
      - --nats=nats://nats:4222
      - --coordinator=http://bcored:8470
      - --token-file=/coordinator/token
      # By default each worker would size itself for the whole host.
      - --threads=${BCORE_WORKER_THREADS:-1}
      - --max-memory=${BCORE_WORKER_MEMORY:-2G}
      - --max-cache=${BCORE_WORKER_CACHE:-1G}
    volumes: ["data:/coordinator:ro"]
    networks: [work]
    healthcheck:
      disable: true
    depends_on:
      bcored: {condition: service_healthy}
      nats: {condition: service_started}

networks:
  work:
    internal: true

volumes:
  data:
    # The name that it has in installations from before the project had one.
    name: ${BCORE_VOLUME:-docker_data}
