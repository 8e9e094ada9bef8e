{{- if .Values.monitoring.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "stereobp.selector" . | nindent 6 }}
      app.kubernetes.io/component: replicas
  endpoints:
    - { port: metrics, interval: {{ quote .Values.monitoring.interval }} }
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "monitoring/alerts.yml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  stereobp.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
