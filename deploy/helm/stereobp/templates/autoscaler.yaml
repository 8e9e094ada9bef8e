{{- if .Values.autoscaling.enabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "stereobp.name" . }} }
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: { name: stereobp_queue_seconds }
        target: { type: AverageValue, averageValue: {{ .Values.autoscaling.targetQueueMilliseconds }}m }
  # Queue time is near zero until the replicas are saturated and then rises steeply, so it indicates only the
  # direction of scaling. These policies limit the step size.
  behavior:
    scaleUp:
      policies: [{ type: Percent, value: 50, periodSeconds: 120 }]
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
{{- end }}
