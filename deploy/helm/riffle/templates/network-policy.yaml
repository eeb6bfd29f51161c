{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "riffle.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "riffle.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with no peers would admit everyone. The node's probes need no rule. */}}
  ingress:
    {{- with .Values.networkPolicy.clients }}
    - from: {{ toJson . }}
      ports: [{port: 7443}]
    {{- end }}
    {{- with .Values.networkPolicy.scrapers }}
    - from: {{ toJson . }}
      ports: [{port: 7464}]
    {{- end }}
  egress: {{ toJson .Values.networkPolicy.egress }}
{{- end }}
