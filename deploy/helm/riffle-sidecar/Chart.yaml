apiVersion: v2
name: riffle-sidecar
description: Templates that add Riffle to another chart's pods as a native sidecar.
type: library
version: 0.1.0
appVersion: 0.1.0
