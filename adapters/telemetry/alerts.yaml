# Prometheus alert rules for draftgate. Thresholds are starting points.
groups:
  - name: draftgate
    rules:
      - alert: DraftgateDown
        expr: up{job="draftgate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: DraftgateUnknownOutcome
        expr: sum(increase(draftgate_unknown_outcomes_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A call to a tool may or may not have had its effect.
          description: GET /v1/actions?state=unknown lists those that are still unknown. Ask the tool's owner, then resolve each.

      - alert: DraftgateDraftDiffersFromResult
        expr: sum(increase(draftgate_differing_drafts_total{cause="changed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A committed result is not what its viewers were shown.
          description: Find the generation, and run draftgate audit replay on it.

      - alert: DraftgateManyUncommitted
        expr: |
          sum(rate(draftgate_generations_total{state=~"failed|incomplete|expired"}[10m]))
            / sum(rate(draftgate_generations_total[10m])) > 0.1
          and sum(increase(draftgate_generations_total[10m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of generations end without a result."
          description: The dashboard's panel of endings shows the reasons.

      - alert: DraftgateGuardrailUnavailable
        expr: sum by (outcome) (increase(draftgate_checks_total{outcome=~"unavailable|failed_open"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "A guardrail that calls out gives no verdict ({{ $labels.outcome }})."
          description: With unavailable, generations fail. With failed_open, their text passes unchecked.

      - alert: DraftgateSlowCommits
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(draftgate_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slowest commits on {{ $labels.instance }} take {{ $value | humanizeDuration }}."
          description: Look at the ledger's disk, and in a cluster at the replicas.

      - alert: DraftgateApprovalsExpire
        expr: sum(increase(draftgate_action_steps_total{state="expired"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: An action expired before anyone decided on it.

      - alert: DraftgateNearOpenLimit
        expr: draftgate_open_generations > 40000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} open generations."
          description: New ones are refused at limits.open_generations, which is 50,000 by default.
