# Tokenizes a test card number through the sidecar, and finishes.
apiVersion: batch/v1
kind: Job
metadata:
  name: first-token
  labels:
    riffle-sidecar: enabled
spec:
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: app
          image: riffle:0.1.0
          command: [riffle, tokenize, --server=unix:/run/riffle/riffle.sock, --profile=card]
          args: ["4111111111111111"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: riffle-socket, mountPath: /run/riffle, readOnly: true}
