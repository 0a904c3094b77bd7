# Prometheus rules for `--output prometheus=DIR/willjoin.prom`, where DIR is the textfile collector's.
groups:
  - name: willjoin
    rules:
      - alert: NodesWillNotJoin
        expr: willjoin_cluster_verdict{verdict="fail"} == 1
        labels:
          severity: critical
        annotations:
          summary: New nodes of {{ $labels.cluster_name }} will not join.
      - alert: NodeJoinUnknown
        expr: willjoin_cluster_verdict{verdict="unknown"} == 1
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: willjoin cannot tell whether new nodes of {{ $labels.cluster_name }} will join.
      - alert: WilljoinNotRunning
        expr: time() - willjoin_last_run_timestamp_seconds > 26 * 3600 or absent(willjoin_last_run_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: willjoin has not reported for over a day.
