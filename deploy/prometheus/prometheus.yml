global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts look for a job whose name contains "stereobp".
  - job_name: stereobp
    static_configs:
      - targets: ["server:9464"]
