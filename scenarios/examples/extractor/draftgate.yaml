keys:
  - {name: extractor, token_env: EXTRACTOR_TOKEN, roles: [producer]}
  - {name: indexer, token_env: INDEXER_TOKEN, roles: [consumer]}

policies:
  invoices:
    checks:
      - {expr: "json.cents > 0", message: "an invoice has a positive total"}
