apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "riffle.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "riffle.selector" . | nindent 6 }}
