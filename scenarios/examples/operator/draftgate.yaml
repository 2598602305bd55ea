policies:
  shop:
    tools:
      refund:
        schema:
          type: object
          required: [order, euros]
          properties: {order: {type: string}, euros: {type: integer, minimum: 1}}
        key: args.order
        describe: "Refund {{.euros}} EUR for order {{.order}}"
        run: {url: "https://bank.example/transfers", secret_env: BANK_SECRET}
