apiVersion: v1
kind: Service
metadata:
  {{- include "riffle.metadata" . | nindent 2 }}
spec:
  # Headless: a cluster IP would send all of a gRPC connection's calls to one replica.
  clusterIP: None
  selector:
    {{- include "riffle.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 7443, targetPort: grpc}
