apiVersion: 1
providers:
  - name: stereobp
    type: file
    options: { path: /etc/grafana/dashboards }
