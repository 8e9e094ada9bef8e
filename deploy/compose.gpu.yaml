# Assigns the host's GPUs to the server: docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up --build
services:
  server:
    build:
      args: { VARIANT: cuda }
    environment:
      STEREOBP_BACKEND: cuda
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
