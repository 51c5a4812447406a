rule_files: [../../../package/monitoring/rules.yaml]
tests:
  - name: The replica that saw a claim last speaks for it.
    interval: 1m
    input_series:
      - {series: 'purlin_claim_seen_timestamp_seconds{pod="a", claim_namespace="n", claim="c", phase="Failed", reason="ApplyFailed"}', values: 1+0x10}
      - {series: 'purlin_claim_seen_timestamp_seconds{pod="b", claim_namespace="n", claim="c", phase="Ready"}', values: 2+60x10}
    promql_expr_test:
      - expr: purlin:claim:status
        eval_time: 10m
        exp_samples: [{labels: 'purlin:claim:status{claim_namespace="n", claim="c", phase="Ready"}', value: 1}]
    alert_rule_test:
      - {alertname: PurlinClaimFailed, eval_time: 10m}

  - name: A failure alerts, though its reason changes.
    interval: 1m
    input_series:
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="c", phase="Failed", reason="ApplyFailed"}', values: 0+60x3 stale}
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="c", phase="Failed", reason="Retrying"}', values: _x4 240+60x5}
    alert_rule_test:
      - {alertname: PurlinClaimFailed, eval_time: 4m}
      - alertname: PurlinClaimFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {claim_namespace: "n", claim: c, severity: warning}
            exp_annotations: {summary: n/c cannot be released., description: "For the cause: purlin status c -n n"}

  - name: Each other phase has its alert, and a healthy function has none.
    interval: 1m
    input_series:
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="degraded", phase="Degraded"}', values: 0+60x130}
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="waiting", phase="AwaitingApproval"}', values: 0+60x130}
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="slow", phase="Progressing"}', values: 0+60x130}
      - {series: 'purlin_claim_seen_timestamp_seconds{claim_namespace="n", claim="ready", phase="Ready"}', values: 0+60x130}
      - {series: purlin_cache_entries, values: 4+0x130}
      - {series: 'purlin_calls_total{outcome="Ready"}', values: 0+4x130}
    promql_expr_test:
      - expr: &firing group by (alertname, claim) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PurlinClaimDegraded", claim="degraded"}', value: 1}]
      - expr: *firing
        eval_time: 125m
        exp_samples:
          - {labels: '{alertname="PurlinClaimDegraded", claim="degraded"}', value: 1}
          - {labels: '{alertname="PurlinClaimAwaitingApproval", claim="waiting"}', value: 1}
          - {labels: '{alertname="PurlinClaimNotReady", claim="degraded"}', value: 1}
          - {labels: '{alertname="PurlinClaimNotReady", claim="slow"}', value: 1}

  - name: Calls that fail, then stop, and then a function that is gone.
    interval: 1m
    input_series:
      - {series: purlin_cache_entries, values: 1+0x55 stale}
      - {series: 'purlin_calls_total{outcome="Error"}', values: 0+1x20 20+0x34 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="PurlinCallsFailing"}', value: 1}]}
      - {expr: *firing, eval_time: 38m, exp_samples: []} # A settled claim's pause.
      - {expr: *firing, eval_time: 50m, exp_samples: [{labels: '{alertname="PurlinFunctionNotCalled"}', value: 1}]}
      - {expr: *firing, eval_time: 75m, exp_samples: [{labels: '{alertname="PurlinFunctionDown"}', value: 1}]}
