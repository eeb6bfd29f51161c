apiVersion: v2
name: example
description: A Job that tokenizes a test card number through the sidecar.
version: 0.1.0
dependencies:
  - name: riffle-sidecar
    version: 0.1.0
    repository: file://../riffle-sidecar
