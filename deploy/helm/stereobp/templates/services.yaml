# Balances connections, for clients that know one address.
apiVersion: v1
kind: Service
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "stereobp.selector" . | nindent 4 }}
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
---
# Resolves to every ready replica, for clients that balance their own calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stereobp.name" . }}-headless
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stereobp.labels" . | nindent 4 }}
    app.kubernetes.io/component: replicas
spec:
  clusterIP: None
  selector:
    {{- include "stereobp.selector" . | nindent 4 }}
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: metrics, port: 9464, targetPort: metrics }
