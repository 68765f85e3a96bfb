# Run with: promtool test rules alerts_test.yml
# All is well for an hour, and then everything goes wrong.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="playhook", instance="a"}', values: 1x120}
      - {series: 'up{job="playhook", instance="b"}', values: 1x30 0 1x28 0x60}
      - {series: 'up{job="other", instance="c"}', values: 0x120}
      - {series: 'playhook_store_up{job="playhook", instance="a"}', values: 1x60 0x60}
      - {series: 'playhook_disk_free_bytes{job="playhook", instance="a", folder="data"}', values: 2e9x60 5e8x60}
      - {series: 'playhook_disk_free_bytes{job="playhook", instance="a", folder="work"}', values: 9e9x60 9e9-5e7x60}
      - {series: 'playhook_queue_age_seconds{job="playhook", instance="a"}', values: 20x60 60+60x60}
      - {series: 'playhook_queue_age_seconds{job="playhook", instance="b"}', values: 20x60 60+60x60}
      - {series: 'playhook_http_requests_total{job="playhook", instance="a", status="200"}', values: 0+100x120}
      - {series: 'playhook_http_requests_total{job="playhook", instance="a", status="503"}', values: 0+1x60 80+20x60}
      - {series: 'playhook_webhooks_failing{job="playhook", instance="a"}', values: 0x25 1x10 0x23 1x60}
      - {series: 'playhook_webhook_attempts_total{job="playhook", instance="a", status="pending"}', values: 0+1x120}
      - {series: 'playhook_webhook_attempts_total{job="playhook", instance="a", status="dead"}', values: 0x100 1x20}
      - {series: 'playhook_webhook_delivery_lag_seconds_bucket{job="playhook", le="30"}', values: 0+10x60 600x60}
      - {series: 'playhook_webhook_delivery_lag_seconds_bucket{job="playhook", le="300"}', values: 0+10x120}
      - {series: 'playhook_webhook_delivery_lag_seconds_bucket{job="playhook", le="+Inf"}', values: 0+10x120}
      - {series: 'playhook_relays{job="playhook", instance="a", state="connected"}', values: 2x60 1x60}
      - {series: 'playhook_relays{job="playhook", instance="a", state="disconnected"}', values: 0x60 1x60}
      - {series: 'playhook_schedule_failures_total{job="playhook", instance="a"}', values: 0x100 1x20}
      - {series: 'process_open_fds{job="playhook", instance="a"}', values: 100x60 900x60}
      - {series: 'process_max_fds{job="playhook", instance="a"}', values: 1000x120}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 120m
        exp_samples:
          - {labels: '{alertname="PlayhookDown"}', value: 1}
          - {labels: '{alertname="PlayhookStoreDown"}', value: 1}
          - {labels: '{alertname="PlayhookDiskLow"}', value: 1}
          - {labels: '{alertname="PlayhookQueueStalled"}', value: 1}
          - {labels: '{alertname="PlayhookServerErrors"}', value: 1}
          - {labels: '{alertname="PlayhookWebhookReceiverDown"}', value: 1}
          - {labels: '{alertname="PlayhookDeliveriesGivenUp"}', value: 1}
          - {labels: '{alertname="PlayhookWebhooksLate"}', value: 1}
          - {labels: '{alertname="PlayhookRelayDisconnected"}', value: 1}
          - {labels: '{alertname="PlayhookScheduleFailed"}', value: 1}
          - {labels: '{alertname="PlayhookOpenFilesHigh"}', value: 1}

  - name: each node has one disk alert
    interval: 1m
    input_series:
      - {series: 'playhook_disk_free_bytes{instance="one disk", folder="data"}', values: 5e8x60}
      - {series: 'playhook_disk_free_bytes{instance="one disk", folder="work"}', values: 5e8x60}
      - {series: 'playhook_disk_free_bytes{instance="work fills", folder="data"}', values: 2e9x60}
      - {series: 'playhook_disk_free_bytes{instance="work fills", folder="work"}', values: 9e9-5e7x60}
      - {series: 'playhook_disk_free_bytes{instance="well", folder="data"}', values: 2e9x60}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="PlayhookDiskLow", alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{instance="one disk"}', value: 1}
          - {labels: '{instance="work fills"}', value: 1}

  - name: no job is called playhook
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="PlayhookDown"}', value: 1}]
