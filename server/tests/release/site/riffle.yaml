# Paths are relative to this file. docs/configuration.md lists every setting.
keyring: keyring.yaml

# Only this user can open the socket, and whoever can may do anything.
listeners:
  - name: local
    address: unix:riffle.sock
    mode: "0600"
callers:
  - name: local
    listeners: [local]
    grants:
      - operations: ["*"]
        profiles: ["*"]
        keys: ["*"]

# metrics_listen: 127.0.0.1:9464
# audit_log: audit.jsonl

# A profile's name and settings decide its tokens. Once it is in use, leave it be.
profiles:
  - name: digits
    format: digits
  - name: ssn
    format: ssn
  - name: card
    format: card
  - name: phone
    format: phone
  - name: email
    format: email
  - name: date
    format: date
  - name: text
    format: text
  - name: ipv4
    format: ipv4
  - name: ipv6
    format: ipv6
  - name: iban
    format: iban
  - name: uuid
    format: uuid
