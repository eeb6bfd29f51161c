# For `promtool test rules`, with the spec of alerts.yaml as rules.yaml. Each alert is
# silent at first, and then fires for `bad` but not for `good`.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="riffle",pod="bad"}', values: 0+0x9}
      - {series: 'up{job="riffle",pod="good"}', values: 1+0x9}
      - {series: 'up{job="other",pod="good"}', values: 0+0x9}
    alert_rule_test:
      - {alertname: RiffleDown, eval_time: 4m}
      - alertname: RiffleDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: riffle, pod: bad}
            exp_annotations:
              summary: bad cannot be scraped. Read its log, and check network policies.

  - interval: 1m
    input_series:
      - {series: 'riffle_ready{pod="bad"}', values: 0+0x9}
      - {series: 'riffle_ready{pod="good"}', values: 0 0 1+0x7}
    alert_rule_test:
      - {alertname: RiffleNotReady, eval_time: 2m}
      - alertname: RiffleNotReady
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, pod: bad}
            exp_annotations:
              summary: bad is still building caches. Give it more CPU, or warm fewer.

  - interval: 1m
    input_series:
      - {series: 'riffle_config_last_reload_successful{pod="bad"}', values: 1 0+0x8}
      - {series: 'riffle_config_last_reload_successful{pod="good"}', values: 1 0 1+0x7}
    alert_rule_test:
      - {alertname: RiffleReloadRefused, eval_time: 2m}
      - alertname: RiffleReloadRefused
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, pod: bad}
            exp_annotations:
              summary: bad refused its new files. Fix them before any pod restarts.

  - interval: 1m
    input_series:
      - {series: 'riffle_lock_file_active{pod="bad"}', values: 0+0x11}
      - {series: 'riffle_lock_file_active{pod="good"}', values: 0 1+0x10}
    alert_rule_test:
      - {alertname: RiffleNotLocked, eval_time: 9m}
      - alertname: RiffleNotLocked
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, pod: bad}
            exp_annotations:
              summary: bad has no lock file, so a restart could change its tokens.

  - interval: 1m
    input_series:
      - {series: 'riffle_audit_failures_total{pod="bad"}', values: 0 0 0 1}
      - {series: 'riffle_audit_failures_total{pod="good"}', values: 7+0x3}
    alert_rule_test:
      - {alertname: RiffleAuditLogFailing, eval_time: 2m}
      - alertname: RiffleAuditLogFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, pod: bad}
            exp_annotations:
              summary: bad cannot write its audit log, and will refuse calls.

  - interval: 1m
    input_series:
      - {series: 'riffle_requests_total{namespace="bad",code="OK"}', values: 0+100x20}
      - {series: 'riffle_requests_total{namespace="bad",code="UNAVAILABLE"}', values: 0+2x20}
      - {series: 'riffle_requests_total{namespace="good",code="OK"}', values: 0+1000x20}
      - {series: 'riffle_requests_total{namespace="good",code="UNAVAILABLE"}', values: 0+2x20}
      - {series: 'riffle_requests_total{namespace="good",code="INVALID_ARGUMENT"}', values: 0+50x20}
    alert_rule_test:
      - {alertname: RiffleCallsFailing, eval_time: 5m}
      - alertname: RiffleCallsFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad}
            exp_annotations:
              summary: Over 1% of calls in bad fail or time out.

  - interval: 1m
    input_series:
      - {series: 'riffle_requests_total{namespace="bad",code="OK"}', values: 0+100x20}
      - {series: 'riffle_requests_total{namespace="bad",code="RESOURCE_EXHAUSTED"}', values: 0+2x20}
      - {series: 'riffle_requests_total{namespace="good",code="OK"}', values: 0+1000x20}
      - {series: 'riffle_requests_total{namespace="good",code="RESOURCE_EXHAUSTED"}', values: 0+2x20}
      - {series: 'riffle_requests_total{namespace="good",code="INVALID_ARGUMENT"}', values: 0+50x20}
    alert_rule_test:
      - {alertname: RiffleCallsThrottled, eval_time: 10m}
      - alertname: RiffleCallsThrottled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad}
            exp_annotations:
              summary: Over 1% of calls in bad meet a quota or a limit.

  - interval: 1m
    input_series:
      - {series: 'riffle_requests_total{namespace="bad",code="OK"}', values: 0+100x20}
      - {series: 'riffle_requests_total{namespace="bad",code="PERMISSION_DENIED"}', values: 0+2x20}
      - {series: 'riffle_requests_total{namespace="good",code="OK"}', values: 0+1000x20}
      - {series: 'riffle_requests_total{namespace="good",code="PERMISSION_DENIED"}', values: 0 1+0x19}
      - {series: 'riffle_requests_total{namespace="good",code="INVALID_ARGUMENT"}', values: 0+50x20}
    alert_rule_test:
      - {alertname: RiffleCallsDenied, eval_time: 10m}
      - alertname: RiffleCallsDenied
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad}
            exp_annotations:
              summary: Calls in bad keep being denied. See the audit log.

  - interval: 1m
    input_series:
      - {series: 'riffle_value_errors_total{namespace="bad"}', values: 0+6x20}
      - {series: 'riffle_ready{namespace="bad"}', values: 1+0x20}
      - {series: 'riffle_values_total{namespace="bad"}', values: 0+100x20}
      - {series: 'riffle_value_errors_total{namespace="good"}', values: 0+4x20}
      - {series: 'riffle_ready{namespace="good"}', values: 1+0x20}
      - {series: 'riffle_values_total{namespace="good"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: RiffleValuesRejected, eval_time: 15m}
      - alertname: RiffleValuesRejected
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad}
            exp_annotations:
              summary: Values in bad are often rejected. The dashboard says why.

  - interval: 1m
    input_series:
      - {series: 'riffle_value_errors_total{namespace="bad"}', values: 0+6x20}
      - {series: 'riffle_ready{namespace="bad"}', values: 1+0x20}
      - {series: 'riffle_value_errors_total{namespace="good"}', values: 3+0x20}
      - {series: 'riffle_ready{namespace="good"}', values: 1+0x20}
    alert_rule_test:
      - {alertname: RiffleValuesRejected, eval_time: 15m}
      - alertname: RiffleValuesRejected
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad}
            exp_annotations:
              summary: Values in bad are often rejected. The dashboard says why.

  - interval: 1m
    input_series:
      - {series: 'process_resident_memory_bytes{job="riffle",pod="bad"}', values: 91+0x20}
      - {series: 'riffle_memory_limit_bytes{job="riffle",pod="bad"}', values: 100+0x20}
      - {series: 'process_resident_memory_bytes{job="riffle",pod="good"}', values: 89+0x20}
      - {series: 'riffle_memory_limit_bytes{job="riffle",pod="good"}', values: 100+0x20}
    alert_rule_test:
      - {alertname: RiffleMemoryNearLimit, eval_time: 9m}
      - alertname: RiffleMemoryNearLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: riffle, pod: bad}
            exp_annotations:
              summary: bad holds over 90% of its memory limit.

  - interval: 1m
    input_series:
      - {series: 'riffle_cache_evictions_total{pod="bad"}', values: 0+120x20}
      - {series: 'riffle_cache_evictions_total{pod="good"}', values: 0+30x20}
    alert_rule_test:
      - {alertname: RiffleCachesThrashing, eval_time: 15m}
      - alertname: RiffleCachesThrashing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, pod: bad}
            exp_annotations:
              summary: bad drops more than a cache a second. Give it more memory.

  - interval: 1m
    input_series:
      - {series: 'riffle_constant_time_overflows_total{pod="bad"}', values: 0 0 0 1}
      - {series: 'riffle_constant_time_overflows_total{pod="good"}', values: 7+0x3}
    alert_rule_test:
      - {alertname: RiffleConstantTimeOverflow, eval_time: 2m}
      - alertname: RiffleConstantTimeOverflow
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, pod: bad}
            exp_annotations:
              summary: bad finished a constant-time value in variable time.
