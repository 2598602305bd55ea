cors_origins: ["http://127.0.0.1:3000"] # the page resumes and stops an answer itself

keys:
  - {name: chat, token_env: CHAT_TOKEN, roles: [relay, viewer], policy: shop}

policies:
  shop:
    on_disconnect: continue # an answer outlives the request that asked for it
    guardrails:
      - {preset: pii_shield}
    tools:
      refund:
        schema:
          type: object
          required: [order, euros]
          properties: {order: {type: string}, euros: {type: integer, minimum: 1}}
        key: args.order # so asking twice refunds once
        describe: "Refund {{.euros}} EUR for order {{.order}}"
        run: {url: "https://bank.example/transfers", secret_env: BANK_SECRET}
