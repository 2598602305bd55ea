# The demo's configuration. The values in capitals are filled in at the start.
upstreams:
  - {name: scripted-model, api: openai, url: "${MOCKS}/model", models: [scripted]}

keys:
  - {name: demo-chat, token_file: ${TOKEN_FILE}, roles: [relay, producer, approver], policy: demo}

policies:
  demo:
    guardrails:
      - {name: cards, type: pii, entities: [credit_card], stage: output, action: mask}
      - {name: secrets, type: pii, entities: [aws_access_key], stage: output, action: block}
    tools:
      transfer:
        schema:
          type: object
          required: [invoice, to, euros]
          properties: {invoice: {type: string}, to: {type: string}, euros: {type: integer}}
        checks: [{expr: "args.euros <= 5000", message: over the limit}]
        key: args.invoice
        approval: "args.euros > 100"
        describe: "Pay {{.euros}} EUR to {{.to}}"
        run:
          url: "${MOCKS}/bank/transfers"
          status_url: "${MOCKS}/bank/status/{key}"
          secret_file: ${SECRET_FILE}
          timeout: 2s
