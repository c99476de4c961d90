# See docs/containers.md. Each profile has one server, and all use the same port and data.
name: blitd

x-settings: &settings
  BLITD_PORT: 8400
  BLITD_DATABASE_URL: postgresql://blitd@/blitd?host=/run/postgresql

x-blitd: &blitd
  env_file:
    - { path: .env, required: false }
    - { path: stores.env, required: false }
  environment: *settings
  volumes:
    - data:/var/lib/blitd
    - kernels:/var/cache/blitd
    - database-socket:/run/postgresql
    # A folder of the host's, for `blitd stores add`. By default it is an empty volume.
    - ${STORES:-stores}:/stores:ro
  depends_on:
    database: { condition: service_healthy }
  shm_size: ${SHM_SIZE:-2gb}
  # Requests get 30 s, jobs 30 s more, and then scratch memory is saved.
  stop_grace_period: ${STOP_GRACE:-5m}
  restart: unless-stopped
  # Each request is logged, and this driver rotates.
  logging: { driver: local }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ports: &ports
  - ${PUBLISH:-127.0.0.1:8400}:8400

x-ray: &ray
  <<: *blitd
  profiles: [cluster]
  build:
    context: .
    args: { EXTRA: "cluster,zarr" }
  environment:
    <<: *settings
    BLITD_RAY_ADDRESS: ray-head:6379
    RAY_AUTH_MODE: token
    # The head makes it on its first start.
    RAY_AUTH_TOKEN_PATH: /var/lib/blitd/ray-token
    RAY_USAGE_STATS_ENABLED: 0

# Only servers read stores, so the others get no keys.
x-no-store-keys: &no-store-keys
  - { path: .env, required: false }

x-raylet-runs: &raylet-runs
  test: [CMD, pidof, raylet]
  interval: 5s
  start_period: 1m

services:
  blitd:
    <<: *blitd
    # The empty name is the profile in force when none is asked for.
    profiles: ["", cpu]
    build: .
    ports: *ports

  nvidia:
    <<: *blitd
    profiles: [nvidia]
    build:
      context: .
      args: { DRIVERS: "" }
    ports: *ports
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu, compute, utility] }

  amd:
    <<: *blitd
    profiles: [amd]
    build:
      context: .
      args: { DRIVERS: rocm-opencl-icd }
    ports: *ports
    devices: [/dev/kfd, /dev/dri]
    group_add: ["${RENDER_GID:-video}"]

  # Services stop in the reverse of this order, so the nodes are there while scratch is saved.
  ray-head:
    <<: *ray
    command: [head]
    env_file: *no-store-keys
    healthcheck: *raylet-runs

  ray-node:
    <<: *ray
    command: [node]
    env_file: *no-store-keys
    healthcheck: *raylet-runs
    depends_on:
      ray-head: { condition: service_healthy }
    deploy:
      replicas: ${NODES:-2}

  ray-server:
    <<: *ray
    ports: *ports
    depends_on:
      ray-node: { condition: service_healthy }

  # It has no network, only a socket in a volume, so there is no password to keep.
  database:
    image: postgres:17
    command: [postgres, -c, max_connections=400]
    network_mode: none
    environment:
      POSTGRES_USER: blitd
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql/data
      - database-socket:/var/run/postgresql
    healthcheck:
      # Not by the socket, where the server that only sets up the database answers too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=blitd]
      interval: 2s
      start_period: 1m
    shm_size: 256mb
    restart: unless-stopped

volumes:
  data:
  kernels:
  stores:
  database:
  database-socket:
