# Prometheus alerts for playhook. They expect the scrape job to be called playhook, with one target for each node.
groups:
  - name: playhook
    rules:
      - alert: PlayhookDown
        expr: up{job="playhook"} == 0 or absent(up{job="playhook"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: playhook {{ $labels.instance }} cannot be scraped
          description: >-
            Start the service, and read its log for why it stopped. Its runs resume by themselves.
            If it is running, check that the scrape's token has not expired or been revoked.

      - alert: PlayhookStoreDown
        expr: playhook_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: playhook {{ $labels.instance }} cannot read its store
          description: >-
            Check PostgreSQL, or the disk of the data folder. The service's log has the error.
            Runs wait and go on once the store is back, so the service needs no restart.

      # The two folders are usually on one disk, so a node has one alert for both.
      - alert: PlayhookDiskLow
        expr: >-
          min without (folder) (
          playhook_disk_free_bytes < 1024 ^ 3
          or (playhook_disk_free_bytes < 20 * 1024 ^ 3 and predict_linear(playhook_disk_free_bytes[6h], 24 * 3600) < 0))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A disk of playhook {{ $labels.instance }} has {{ $value | humanize1024 }}B left
          description: >-
            The disk is nearly full, or will be within a day. playhook_disk_free_bytes says whether it holds the data
            folder or the work folder. Make it larger, or shorten --retention. Once it is full, new runs are refused.

      - alert: PlayhookQueueStalled
        expr: max by (job) (playhook_queue_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run has waited {{ $value | humanizeDuration }} for a worker
          description: >-
            Look for runs that hang in GET /v1/runs?status=running, and cancel them or give them a timeout.
            If all are at work, raise --workers or add a node.

      - alert: PlayhookServerErrors
        expr: >-
          sum by (job, instance) (rate(playhook_http_requests_total{status=~"5.."}[5m]))
          / sum by (job, instance) (rate(playhook_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: playhook {{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests
          description: Read the service's log for the cause. A 503 is usually the store, or a git server, being away.

      - alert: PlayhookWebhookReceiverDown
        expr: max by (job) (playhook_webhooks_failing) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A webhook's receiver is down
          description: >-
            Find the webhook that has failing_since in GET /v1/webhooks, and mend its receiver. Its events are kept,
            and POST /v1/webhooks/ID/test sends them on at once.

      - alert: PlayhookDeliveriesGivenUp
        expr: sum by (job) (increase(playhook_webhook_attempts_total{status="dead"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Webhook deliveries were given up in the last hour
          description: >-
            GET /v1/webhooks/ID/deliveries?status=dead says why. Mend the receiver,
            and send them again with POST /v1/webhooks/ID/replay.

      - alert: PlayhookWebhooksLate
        expr: histogram_quantile(0.9, sum by (job, le) (rate(playhook_webhook_delivery_lag_seconds_bucket[10m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the deliveries are over 30 seconds late
          description: >-
            A receiver gets a run's events one at a time. Have it answer sooner, or subscribe it to fewer events.

      - alert: PlayhookRelayDisconnected
        expr: playhook_relays{state="disconnected"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the relays have no link to {{ $labels.instance }}"
          description: >-
            Find those that are not connected in that node's GET /v1/relays, and read their logs.
            A relay must reach every node. Delete one that is no longer used.

      - alert: PlayhookScheduleFailed
        expr: sum by (job) (increase(playhook_schedule_failures_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A schedule started nothing in the last hour
          description: >-
            A template's schedule leaves a failed run, whose reason is in GET /v1/runs?status=failed.
            For others, read the service's log. Mend the cause, and launch the work by hand.

      - alert: PlayhookOpenFilesHigh
        expr: process_open_fds{job="playhook"} / process_max_fds{job="playhook"} > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: playhook {{ $labels.instance }} has {{ $value | humanizePercentage }} of its files open
          description: Each host at work takes a socket. Raise the limit (ulimit -n, or LimitNOFILE), or add a node.
