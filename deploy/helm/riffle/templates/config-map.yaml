apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "riffle.metadata" . | nindent 2 }}
data:
  riffle.yaml: {{ include "riffle.config" . | toJson }}
