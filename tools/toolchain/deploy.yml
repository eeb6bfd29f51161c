# For `./dev test-deploy`. After an edit, run `./dev lock deploy`.
dependencies:
  - bubblewrap=0.11.1
  - buildah=1.43.0
  - cryptography
  - etcd=3.4.16
  - grpcio=1.80.0
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
  - kustomize=5.8.1
  - netavark=1.17.2 # buildah does not start without it.
  - openssl=3.5
  - prometheus=2.34.0 # Without promtool.
  - pytest
  - python=3.13
  - pyyaml
