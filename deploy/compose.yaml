# A server, a load generator, Prometheus and Grafana: docker compose -f deploy/compose.yaml up --build
name: stereobp

x-locked-down: &locked-down
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-stereobp: &stereobp
  <<: *locked-down
  build:
    context: ..
    args: { VARIANT: cpu }
  read_only: true
  tmpfs: [/tmp]

services:
  server:
    <<: *stereobp
    environment:
      # Only the local host and the other three services can reach it.
      STEREOBP_NO_AUTH: "true"
      STEREOBP_TLS_NAMES: server
    volumes: ["certificate:/var/lib/stereobp"]
    ports: ["127.0.0.1:50051:50051"]

  traffic:
    <<: *stereobp
    entrypoint: [stereobp, bench, --server, "server:50051", --tls-ca, /var/lib/stereobp/tls.crt]
    command: [--rate, "10", --streams, "2", --duration, "600"]
    volumes: ["certificate:/var/lib/stereobp:ro"]
    healthcheck: { disable: true }
    init: true
    depends_on:
      server: { condition: service_healthy }

  prometheus:
    <<: *locked-down
    image: docker.io/prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/stereobp/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    <<: *locked-down
    image: docker.io/grafana/grafana:11.6.0
    environment:
      # Local users get anonymous read-only access, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/stereobp.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/stereobp.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/stereobp.yml:ro
      - ./helm/stereobp/monitoring/dashboard.json:/etc/grafana/dashboards/stereobp.json:ro

volumes:
  certificate:
