# In each test, instance "bad" must fire the alert, and "good", which is just below the threshold, must not.
rule_files: [../../deploy/helm/stereobp/monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="stereobp", instance="bad"}', values: 1 0x9 }
      - { series: 'up{job="stereobp", instance="good"}', values: 1 1 1 0 0 1x5 }
      - { series: 'up{job="other", instance="bad"}', values: 0x10 }
    alert_rule_test:
      - alertname: StereobpReplicaDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, job: stereobp, instance: bad }
            exp_annotations: { summary: bad does not respond to scrapes. }

  - interval: 1m
    input_series:
      - { series: 'stereobp_ready{job="vanished", instance="a"}', values: 1 1 stale }
      - { series: 'stereobp_ready{job="draining", instance="a"}', values: 1 0x10 }
      - { series: 'stereobp_ready{job="rolled", instance="a"}', values: 1 0 stale }
      - { series: 'stereobp_ready{job="rolled", instance="b"}', values: _ 1x10 }
    alert_rule_test:
      - alertname: StereobpNoReplicaReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: vanished }
            exp_annotations: { summary: No replica of vanished accepts frames. }
          - exp_labels: { severity: critical, job: draining }
            exp_annotations: { summary: No replica of draining accepts frames. }

  - interval: 1m
    input_series:
      - { series: 'stereobp_frames_total{instance="bad", outcome="ok"}', values: 0+790x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="invalidated"}', values: 0+30x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="internal"}', values: 0+10x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="unavailable"}', values: 0+10x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="dropped"}', values: 0+50x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="expired"}', values: 0+50x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="invalid"}', values: 0+30x20 }
      - { series: 'stereobp_frames_total{instance="bad", outcome="over_limit"}', values: 0+30x20 }
      - { series: 'stereobp_diagnostics_total{instance="bad", code="swapped_views"}', values: 0+70x20 }
      - { series: 'stereobp_diagnostics_total{instance="bad", code="blank_view"}', values: 0+49x20 }
      - { series: 'stereobp_frames_total{instance="good", outcome="ok"}', values: 0+884x20 }
      - { series: 'stereobp_frames_total{instance="good", outcome="invalidated"}', values: 0+9x20 }
      - { series: 'stereobp_frames_total{instance="good", outcome="internal"}', values: 0+9x20 }
      - { series: 'stereobp_frames_total{instance="good", outcome="dropped"}', values: 0+49x20 }
      - { series: 'stereobp_frames_total{instance="good", outcome="invalid"}', values: 0+49x20 }
      - { series: 'stereobp_frames_total{instance="idle", outcome="internal"}', values: 7x20 }
    alert_rule_test:
      - { alertname: StereobpFramesFailing, eval_time: 4m, exp_alerts: [] }
      - alertname: StereobpFramesFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad }
            exp_annotations: { summary: bad fails 2% of its frames. See its log. }
      - alertname: StereobpFramesInvalidated
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: bad returns no depth for 3% of its frames. See its log. }
      - alertname: StereobpFramesDropped
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: bad misses the deadline of 10% of its frames. }
      - alertname: StereobpFramesRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: bad rejects 6% of its frames as invalid or too large. }
      - alertname: StereobpBadInput
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, code: swapped_views }
            exp_annotations: { summary: bad detects swapped_views in 7% of its frames. }

  - interval: 1m
    input_series:
      - { series: 'stereobp_frame_seconds_bucket{instance="bad", stage="queue", le="0.25"}', values: 0+89x20 }
      - { series: 'stereobp_frame_seconds_bucket{instance="bad", stage="queue", le="0.5"}', values: 0+100x20 }
      - { series: 'stereobp_frame_seconds_bucket{instance="bad", stage="queue", le="+Inf"}', values: 0+100x20 }
      - { series: 'stereobp_frame_seconds_bucket{instance="good", stage="queue", le="0.25"}', values: 0+91x20 }
      - { series: 'stereobp_frame_seconds_bucket{instance="good", stage="queue", le="0.5"}', values: 0+100x20 }
      - { series: 'stereobp_frame_seconds_bucket{instance="good", stage="queue", le="+Inf"}', values: 0+100x20 }
      - { series: 'stereobp_refused_calls_total{instance="bad", cause="unauthenticated"}', values: 0+7x20 }
      - { series: 'stereobp_refused_calls_total{instance="good", cause="too_many_streams"}', values: 0+5x20 }
      - { series: 'stereobp_refused_calls_total{instance="good", cause="draining"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: StereobpQueueSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, stage: queue }
            exp_annotations: { summary: A tenth of the frames at bad wait over 250 ms for a worker. }
      - alertname: StereobpCallsRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, cause: unauthenticated }
            exp_annotations: { summary: "bad keeps rejecting calls: unauthenticated." }
