image:
  # Required: the repository of the image built from the Dockerfile.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The replica count if autoscaling is disabled.
replicas: 2

# GPUs per replica. 0 selects the CPU back end; otherwise a replica that finds no GPU fails to start.
gpus: 1
# The resource that `gpus` counts. For a MIG slice with the mixed strategy, use a name such as nvidia.com/mig-1g.10gb.
gpuResourceName: nvidia.com/gpu
runtimeClassName: ""
# The server sizes its workers and its memory from the limits.
resources:
  requests: { cpu: 4, memory: 4Gi }
  limits: { cpu: 4, memory: 4Gi }

token:
  # Disable only with tls.mutual, or if every client that can reach the pods is trusted.
  enabled: true
  # A Secret whose key "token" holds one token per line. Default: the chart generates one, and keeps it across upgrades.
  secretName: ""

tls:
  # Disable only if a service mesh encrypts the traffic: the pods then receive tokens in plaintext.
  enabled: true
  # A Secret with tls.crt and tls.key. Default: the chart generates one, with the ca.crt that clients trust, and keeps it
  # across upgrades that do not change its names.
  secretName: ""
  # Host names and IP addresses of the generated certificate, in addition to those of the Services and of loopback.
  extraHosts: []
  extraAddresses: []
  # Require client certificates from that Secret's ca.crt.
  mutual: false

# Streams of this age are asked to reconnect, so that new replicas receive load. 0 disables this. A stream that has a
# temporal history, self-tuned parameters or a drift correction stays on its replica.
maxStreamAgeSeconds: 60
# How long a stopping replica may take to finish its accepted frames.
gracePeriodSeconds: 25
# Additional server flags, such as --workers=8.
extraArgs: []
# Additional environment variables of the server, as Kubernetes EnvVar objects.
extraEnv: []

service:
  type: ClusterIP
  annotations: {}

# For the disruption budget and for rolling updates: a number or a percentage.
maxUnavailable: 1

# Needs prometheus-adapter with the rule in deploy/helm/prometheus-adapter.yaml.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  # The target for the mean time that frames wait for a worker.
  targetQueueMilliseconds: 10

# A ServiceMonitor and alert rules for the Prometheus Operator, and a dashboard for Grafana's sidecar.
monitoring:
  enabled: false
  interval: 15s
  # The labels by which your Prometheus selects these resources.
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
