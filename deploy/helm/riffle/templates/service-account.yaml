apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "riffle.metadata" . | nindent 2 }}
