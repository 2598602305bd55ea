# Two draftgate nodes over three NATS servers. docs/cluster.md says how to start it.
name: draftgate

x-nats: &nats
  image: nats:2.15.3
  command: [--config, /etc/nats/nats.conf]
  restart: unless-stopped

# NATS reads a variable as a piece of its configuration, hence the inner quotes.
x-nats-environment: &nats-environment
  NATS_LISTEN: '"0.0.0.0:4222"'
  NATS_ROUTE_LISTEN: '"0.0.0.0:6222"'
  NATS_STORE: '"/data"'
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD:?}@nats1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats3:6222"]
  NATS_ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?}"'
  NATS_DRAFTGATE_PASSWORD: '"${NATS_DRAFTGATE_PASSWORD:?}"'
  NATS_PRODUCER_PASSWORD: '"${NATS_PRODUCER_PASSWORD:?}"'
  NATS_VIEWER_PASSWORD: '"${NATS_VIEWER_PASSWORD:?}"'
  NATS_BACKEND_PASSWORD: '"${NATS_BACKEND_PASSWORD:?}"'

x-node: &node
  build: {context: ../.., dockerfile: scenarios/deploy/Dockerfile}
  command: [serve, --data, /data, --listen, ":8750"]
  environment:
    DRAFTGATE_TOKEN: ${DRAFTGATE_TOKEN:?}
    DRAFTGATE_NATS_URL: "nats://draftgate:${NATS_DRAFTGATE_PASSWORD:?}@nats1:4222,\
      nats://draftgate:${NATS_DRAFTGATE_PASSWORD:?}@nats2:4222,\
      nats://draftgate:${NATS_DRAFTGATE_PASSWORD:?}@nats3:4222"
  depends_on: [nats1, nats2, nats3]
  restart: unless-stopped
  # Open streams get 5 seconds, and the last decisions 10 more.
  stop_grace_period: 20s

services:
  nats1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats1}
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "./accounts.conf:/etc/nats/accounts.conf:ro", "nats1:/data"]
  nats2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats2}
    ports: ["127.0.0.1:4223:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "./accounts.conf:/etc/nats/accounts.conf:ro", "nats2:/data"]
  nats3:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats3}
    ports: ["127.0.0.1:4224:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "./accounts.conf:/etc/nats/accounts.conf:ro", "nats3:/data"]
  node1:
    <<: *node
    ports: ["127.0.0.1:8750:8750"]
    volumes: ["node1:/data"]
  node2:
    <<: *node
    ports: ["127.0.0.1:8760:8750"]
    volumes: ["node2:/data"]

volumes:
  nats1:
  nats2:
  nats3:
  node1:
  node2:
