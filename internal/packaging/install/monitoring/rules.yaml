groups:
  - name: purlin
    rules:
      # One series for each claim, with the value 1, from the replica that saw it last.
      - record: purlin:claim:status
        expr: |
          group by (claim_namespace, claim, phase, reason, claim_node, catalog_version) (
            topk by (claim_namespace, claim) (1, purlin_claim_seen_timestamp_seconds)
          )

      # A claim's alerts leave its reason out, since a reason that comes and goes would restart their wait.
      - alert: PurlinClaimFailed
        expr: group by (claim_namespace, claim) (purlin:claim:status{phase=~"Failed|Invalid"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.claim_namespace }}/{{ $labels.claim }} cannot be released."
          description: "For the cause: purlin status {{ $labels.claim }} -n {{ $labels.claim_namespace }}"
      - alert: PurlinClaimDegraded
        expr: group by (claim_namespace, claim) (purlin:claim:status{phase="Degraded"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.claim_namespace }}/{{ $labels.claim }} was healthy, and is not now."
          description: "For the cause: purlin status {{ $labels.claim }} -n {{ $labels.claim_namespace }}"
      - alert: PurlinClaimAwaitingApproval
        expr: group by (claim_namespace, claim) (purlin:claim:status{phase="AwaitingApproval"})
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.claim_namespace }}/{{ $labels.claim }} waits for an approval."
          description: "To see the change: purlin approve {{ $labels.claim }} -n {{ $labels.claim_namespace }}"
      # This also catches a claim that moves between phases too often for the alerts above.
      - alert: PurlinClaimNotReady
        expr: group by (claim_namespace, claim) (purlin:claim:status{phase!~"Ready|AwaitingApproval"})
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.claim_namespace }}/{{ $labels.claim }} has not been ready for two hours."
          description: "For the cause: purlin status {{ $labels.claim }} -n {{ $labels.claim_namespace }}"

      # Without calls no claim has a series, so the alerts above would fall silent.
      - alert: PurlinFunctionDown
        expr: absent(purlin_cache_entries)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the function is being scraped.
          description: "To find what is missing: purlin check"
      - alert: PurlinFunctionNotCalled
        # A settled claim is called for every 15 minutes, give or take a tenth.
        expr: sum(rate(purlin_calls_total[20m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Crossplane has stopped calling the function.
          description: "Unless the last claim was deleted, look at Crossplane's pod, and run: purlin check"
      - alert: PurlinCallsFailing
        expr: sum(rate(purlin_calls_total{outcome="Error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Calls to the function fail, so some claims are not reconciled.
          description: The function's log and the Synced condition of those claims have the cause.
