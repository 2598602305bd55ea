upstreams:
  - {name: openai, api: openai, url: "https://api.openai.com/v1", key_env: OPENAI_API_KEY}

keys:
  - {name: agent, token_env: AGENT_TOKEN, roles: [relay]}

policies:
  default:
    tools:
      transfer:
        schema:
          type: object
          required: [invoice, amount]
          properties: {invoice: {type: string}, amount: {type: integer}}
        key: args.invoice
        approval: args.amount > 100
        describe: "Pay {{.amount}} EUR for invoice {{.invoice}}"
        run: {url: "https://bank.example/transfers", secret_env: BANK_SECRET}
