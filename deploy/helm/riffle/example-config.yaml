# For --set-file config=FILE. Checkout makes tokens, and only settlement can reverse them.
lock_file: riffle.lock
profiles:
  - {name: card, format: card}
callers:
  - name: checkout
    certificate_names: [checkout.shop.svc]
    grants:
      - {operations: [tokenize], profiles: [card]}
    quota: {values_per_second: 1000}
  - name: settlement
    certificate_names: [settlement.shop.svc]
    grants:
      - {operations: [detokenize], profiles: [card]}
audit_log: stdout
