apiVersion: v2
name: riffle
description: Riffle as a shared tokenization service, with mutual TLS.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
