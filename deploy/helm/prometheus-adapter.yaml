# Values for the prometheus-adapter chart. They give the autoscaler each pod's mean queue time, which is 0 when idle.
rules:
  custom:
    - seriesQuery: stereobp_frame_seconds_sum{stage="queue",namespace!="",pod!=""}
      resources:
        overrides:
          namespace: { resource: namespace }
          pod: { resource: pod }
      name: { as: stereobp_queue_seconds }
      metricsQuery: >-
        sum by (<<.GroupBy>>) (rate(stereobp_frame_seconds_sum{stage="queue",<<.LabelMatchers>>}[2m]))
        / clamp_min(sum by (<<.GroupBy>>) (rate(stereobp_frame_seconds_count{stage="queue",<<.LabelMatchers>>}[2m])), 0.001)
