riffle-sidecar:
  image: registry.example.com/riffle:0.1.0
