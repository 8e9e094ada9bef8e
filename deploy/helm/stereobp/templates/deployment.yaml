{{- if and .Values.tls.mutual (not .Values.tls.secretName) }}
{{- fail "tls.mutual is true, but tls.secretName is empty" }}
{{- end }}
{{- $usesTls := include "stereobp.usesTls" . }}
{{- if and .Values.tls.secretName (not $usesTls) }}
{{- fail "tls.secretName is set, but tls.enabled is false" }}
{{- end }}
{{- $resources := deepCopy .Values.resources }}
{{- if .Values.gpus }}
{{- $resources = mergeOverwrite $resources (dict "limits" (dict .Values.gpuResourceName .Values.gpus)) }}
{{- end }}
{{- $preStopSeconds := 5 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    # Stopping a replica first lets an update proceed in a cluster with no spare GPU.
    rollingUpdate: { maxSurge: 1, maxUnavailable: {{ toJson .Values.maxUnavailable }} }
  selector:
    matchLabels:
      {{- include "stereobp.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stereobp.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      # The server reads its flags from STEREOBP_* variables, which service links would also define.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $preStopSeconds .Values.gracePeriodSeconds 2 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      {{- with .Values.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "stereobp.selector" . | nindent 14 }}
      containers:
        - name: server
          image: "{{ required "image.repository is empty, but must name the repository of the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # Set as environment variables, so that extraArgs can override them.
          env:
            - { name: STEREOBP_HEALTH_LISTEN, value: "0.0.0.0:50052" }
            - { name: STEREOBP_BACKEND, value: {{ if .Values.gpus }}cuda{{ else }}cpu{{ end }} }
            - { name: STEREOBP_GRACE_PERIOD, value: {{ quote .Values.gracePeriodSeconds }} }
            - { name: STEREOBP_MAX_STREAM_AGE, value: {{ quote .Values.maxStreamAgeSeconds }} }
            - { name: STEREOBP_LOG_FORMAT, value: json }
            {{- if .Values.token.enabled }}
            - { name: STEREOBP_TOKEN_FILE, value: /secrets/token/token }
            {{- else if not .Values.tls.mutual }}
            - { name: STEREOBP_NO_AUTH, value: "true" }
            {{- end }}
            {{- if $usesTls }}
            - { name: STEREOBP_TLS_CERT, value: /secrets/tls/tls.crt }
            - { name: STEREOBP_TLS_KEY, value: /secrets/tls/tls.key }
            {{- else }}
            - { name: STEREOBP_TLS, value: "off" }
            - { name: STEREOBP_ALLOW_PLAINTEXT_TOKENS, value: "true" }
            {{- end }}
            {{- if .Values.tls.mutual }}
            - { name: STEREOBP_TLS_CLIENT_CA, value: /secrets/tls/ca.crt }
            {{- end }}
            {{- if not .Values.gpus }}
            # Otherwise a node whose default runtime is NVIDIA's would expose all of its GPUs.
            - { name: NVIDIA_VISIBLE_DEVICES, value: void }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          args: {{ toJson .Values.extraArgs }}
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          # The kubelet's gRPC probe does not support TLS, so the health service has a separate port.
          startupProbe: { grpc: { port: 50052 }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90 }
          readinessProbe: { grpc: { port: 50052 }, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 2 }
          livenessProbe: { grpc: { port: 50052 }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
          lifecycle:
            # Keep serving until the Services have stopped routing calls to this pod.
            preStop: { exec: { command: [sleep, {{ quote $preStopSeconds }}] } }
          resources: {{ toJson $resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.token.enabled }}
            - { name: token, mountPath: /secrets/token, readOnly: true }
            {{- end }}
            {{- if $usesTls }}
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            {{- end }}
      volumes:
        # For the driver's cache of kernels that it JIT-compiles for newer GPUs.
        - { name: tmp, emptyDir: {} }
        {{- if .Values.token.enabled }}
        - { name: token, secret: { secretName: {{ include "stereobp.tokenSecret" . | quote }}, defaultMode: 0440 } }
        {{- end }}
        {{- if $usesTls }}
        - { name: tls, secret: { secretName: {{ include "stereobp.tlsSecret" . | quote }}, defaultMode: 0440 } }
        {{- end }}
