{{ include "riffle-sidecar.configMap" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}
spec:
  template:
    metadata:
      labels:
        {{- include "riffle-sidecar.podLabels" . | nindent 8 }}
    spec:
      restartPolicy: Never
      initContainers:
        {{- include "riffle-sidecar.container" . | nindent 8 }}
      volumes:
        {{- include "riffle-sidecar.volumes" . | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: app
          image: {{ index .Values "riffle-sidecar" "image" }}
          command: [riffle, tokenize, --server=unix:/run/riffle/riffle.sock, --profile=card]
          args: ["4111111111111111"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- include "riffle-sidecar.volumeMount" . | nindent 12 }}
