# docker compose -f deploy/compose.yaml run --rm hackd init /data/access --host gpu-node
# docker compose -f deploy/compose.yaml up --detach
name: hack
services:
  hackd:
    image: hack:cuda
    build:
      context: ..
      args:
        VARIANT: cuda
    environment:
      HACKD_DEVICE: cuda # so that a missing GPU is an error
      HACKD_HTTP_LISTEN: 0.0.0.0:8443 # HTTP and the review app, with the same certificate and tokens
    ports: ["50051:50051", "8443:8443"]
    volumes: ["data:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
volumes:
  data:
