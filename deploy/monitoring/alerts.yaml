# Without the Prometheus Operator, what is under `spec` is a plain rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: riffle
spec:
  groups:
    - name: riffle
      rules:
        - alert: RiffleDown
          expr: up{job="riffle"} == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.pod }} cannot be scraped. Read its log, and check network policies."

        - alert: RiffleNotReady
          expr: riffle_ready == 0
          for: 3m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} is still building caches. Give it more CPU, or warm fewer."

        - alert: RiffleReloadRefused
          expr: riffle_config_last_reload_successful == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.pod }} refused its new files. Fix them before any pod restarts."

        - alert: RiffleNotLocked
          expr: riffle_lock_file_active == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} has no lock file, so a restart could change its tokens."

        - alert: RiffleAuditLogFailing
          expr: increase(riffle_audit_failures_total[5m]) > 0
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.pod }} cannot write its audit log, and will refuse calls."

        - alert: RiffleCallsFailing
          expr: |
            sum by (namespace) (rate(riffle_requests_total{code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
              / sum by (namespace) (rate(riffle_requests_total[5m])) > 0.01
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "Over 1% of calls in {{ $labels.namespace }} fail or time out."

        - alert: RiffleCallsThrottled
          expr: |
            sum by (namespace) (rate(riffle_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
              / sum by (namespace) (rate(riffle_requests_total[5m])) > 0.01
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Over 1% of calls in {{ $labels.namespace }} meet a quota or a limit."

        - alert: RiffleCallsDenied
          expr: sum by (namespace) (rate(riffle_requests_total{code=~"PERMISSION_DENIED|UNAUTHENTICATED"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Calls in {{ $labels.namespace }} keep being denied. See the audit log."

        # The `or` covers a server on which no value has ever passed.
        - alert: RiffleValuesRejected
          expr: |
            sum by (namespace) (rate(riffle_value_errors_total[5m]))
              > 0.05 * (sum by (namespace) (rate(riffle_values_total[5m])) or 0 * sum by (namespace) (riffle_ready))
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Values in {{ $labels.namespace }} are often rejected. The dashboard says why."

        - alert: RiffleMemoryNearLimit
          expr: process_resident_memory_bytes{job="riffle"} / riffle_memory_limit_bytes > 0.9
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} holds over 90% of its memory limit."

        - alert: RiffleCachesThrashing
          expr: rate(riffle_cache_evictions_total[5m]) > 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} drops more than a cache a second. Give it more memory."

        - alert: RiffleConstantTimeOverflow
          expr: increase(riffle_constant_time_overflows_total[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} finished a constant-time value in variable time."
