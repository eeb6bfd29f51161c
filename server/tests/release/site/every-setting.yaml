# Every setting of the first release but `vault` and the server-wide `constant_time`.
keyring: keyring.yaml
audit_log: audit.jsonl
metrics_listen: 127.0.0.1:0
health_listen: 127.0.0.1:0
cache: {memory_cap: 4GiB, share: 0.5, folder: caches, folder_cap: 64Mi}
limits:
  max_batch: 10000
  max_message: 4MiB
  max_streams: 100
  max_connections: 100
  max_queue: 16
  threads: 2
shutdown: {delay_seconds: 0, drain_seconds: 5}

listeners:
  - {name: local, address: "unix:riffle.sock", mode: "0660"}
  - {name: plain, address: "127.0.0.1:0", allow_plaintext: true}
  - name: mesh
    address: 127.0.0.1:0
    tls: {certificate: tls.crt, private_key: tls.key, client_ca: ca.crt}

callers:
  - name: local
    listeners: [local]
    grants:
      - {operations: ["*"], profiles: ["*"], keys: ["*"]}
  - name: support
    token_sha256: [b3cc0475bb78a5026098858e9889acf666d31062d513d303314eca31d36e72f2]
    certificate_names: ["spiffe://example.org/support"]
    grants:
      - {operations: [tokenize, detokenize, reveal, retokenize], profiles: [card], reveal_last: 4}
      - {operations: [encrypt, decrypt, prf], keys: [other]}
      - {operations: [random, admin]}
    quota: {values_per_second: 200, bytes_per_second: 64KiB, burst_seconds: 30}

profiles:
  - {name: digits, format: digits, warm: ['6']}
  - {name: ssn, format: ssn}
  - {name: card, format: card, fingerprint: 9d061c1000a14ad37bf90486fb30f229}
  - {name: phone, format: phone}
  - {name: email, format: email}
  - {name: date, format: date}
  - {name: text, format: text}
  - {name: ipv4, format: ipv4}
  - {name: ipv6, format: ipv6}
  - {name: iban, format: iban}
  - {name: uuid, format: uuid}
  - {name: digits-ends, format: digits, keep_first: 2, keep_last: 3}
  - {name: card-both, format: card, eight_digit_bin: true, fail_luhn: true}
  - {name: email-hidden-domain, format: email, keep_domain: false}
  - {name: date-range, format: date, min_date: '2020-06-15', max_date: '2022-02-10', keep_year: true, pattern: M/D/YYYY}
  - {name: text-separators, format: text, separators: _#}
  - {name: ipv6-upper, format: ipv6, keep_prefix_bits: 120, uppercase: true}
  - {name: ipv4-padded, format: ipv4, keep_prefix_bits: 9, zero_padded: true}
  - {name: integer-signed, format: integer, min: -5000000, max: 5000000}
  - {name: alphabet-ends, format: alphabet, alphabet: 0123456789abcdef, separators: ':-', keep_first: 6, keep_last: 1}
  - {name: regex, format: regex, pattern: '[A-Z]{2}-[0-9]{5}-[A-Z]'}
  - {name: renamed, format: card, scope: card, key_version: 2, constant_time: true}
  - {name: tenant, format: digits, key: other, engine: ff1, takes_tweak: true}
  - {name: nist, format: digits, key: raw, engine: nist-ff1, takes_tweak: true, hex_tweak: true}
