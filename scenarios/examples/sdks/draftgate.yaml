keys:
  - {name: agent, token_env: AGENT_TOKEN, roles: [relay], policy: support}

policies:
  support:
    guardrails:
      - {preset: secrets_blocker}
