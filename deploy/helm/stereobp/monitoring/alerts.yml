groups:
  - name: stereobp
    rules:
      - alert: StereobpReplicaDown
        expr: up{job=~".*stereobp.*"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not respond to scrapes."

      - alert: StereobpNoReplicaReady
        # A removed replica has no series, so the past day determines which jobs are expected.
        expr: >-
          max by (namespace, job) (max_over_time(stereobp_ready[1d]))
          unless on (namespace, job) stereobp_ready == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.job }} accepts frames."

      - alert: StereobpFramesFailing
        expr: >-
          sum without (outcome) (rate(stereobp_frames_total{outcome=~"internal|unavailable"}[5m]))
          / sum without (outcome) (rate(stereobp_frames_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its frames. See its log."

      - alert: StereobpFramesInvalidated
        expr: >-
          sum without (outcome) (rate(stereobp_frames_total{outcome="invalidated"}[5m]))
          / sum without (outcome) (rate(stereobp_frames_total[5m])) > 0.01
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} returns no depth for {{ $value | humanizePercentage }} of its frames. See its log."

      - alert: StereobpFramesDropped
        expr: >-
          sum without (outcome) (rate(stereobp_frames_total{outcome=~"dropped|expired"}[5m]))
          / sum without (outcome) (rate(stereobp_frames_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} misses the deadline of {{ $value | humanizePercentage }} of its frames."

      - alert: StereobpFramesRefused
        expr: >-
          sum without (outcome) (rate(stereobp_frames_total{outcome=~"invalid|over_limit"}[5m]))
          / sum without (outcome) (rate(stereobp_frames_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} rejects {{ $value | humanizePercentage }} of its frames as invalid or too large."

      - alert: StereobpQueueSlow
        expr: histogram_quantile(0.9, rate(stereobp_frame_seconds_bucket{stage="queue"}[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A tenth of the frames at {{ $labels.instance }} wait over 250 ms for a worker."

      - alert: StereobpCallsRefused
        expr: rate(stereobp_refused_calls_total{cause!="draining"}[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps rejecting calls: {{ $labels.cause }}."

      - alert: StereobpBadInput
        expr: >-
          rate(stereobp_diagnostics_total[5m])
          / ignoring (code) group_left sum without (outcome) (rate(stereobp_frames_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} detects {{ $labels.code }} in {{ $value | humanizePercentage }} of its frames."
