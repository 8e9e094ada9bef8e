apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ toJson .Values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "stereobp.selector" . | nindent 6 }}
