apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: riffle
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      riffle-metrics: enabled
  podMetricsEndpoints:
    - port: riffle-metrics
      interval: 30s
      relabelings:
        # The alerts and the dashboard select on this.
        - {action: replace, targetLabel: job, replacement: riffle}
