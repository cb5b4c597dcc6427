# Prometheus alert rules for Ward's manager. With prometheusRule.enabled, the chart installs them as a PrometheusRule.
groups:
- name: ward
  rules:
  - alert: WardManagerDown
    expr: absent(ward_hosts)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Prometheus scrapes no Ward manager, so sessions may be unreviewed.
  - alert: WardWorkUnreviewed
    expr: >-
      sum by (team, advisor) (rate(ward_reviews_total{outcome="unreviewed"}[30m]))
      / sum by (team, advisor) (rate(ward_reviews_total[30m])) > 0.2
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Advisor {{ $labels.advisor }} skips over 20% of its reviews for team {{ $labels.team }}. Check its Model and budget.
  - alert: WardBacklogHigh
    expr: sum by (team) (ward_backlog_events) / (sum by (team) (ward_sessions) > 0) > 200
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Over 200 events for each live session of team {{ $labels.team }} are waiting for review.
  - alert: WardReviewsSlow
    expr: histogram_quantile(0.9, sum by (team, advisor, le) (rate(ward_review_duration_seconds_bucket[30m]))) > 32
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Over 10% of the reviews of advisor {{ $labels.advisor }} for team {{ $labels.team }} take longer than a stop waits.
  - alert: WardSpendSpike
    expr: >-
      sum by (team) (rate(ward_spend_total[1h]))
      > 10 * (sum by (team) (rate(ward_spend_total[7d] offset 1h)) > 0)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Team {{ $labels.team }} spends over 10 times its hourly average of the last week.
  - alert: WardFalseSuccessClaims
    expr: sum by (team) (increase(ward_verdicts_total{verdict="contradicted"}[1h])) >= 5
    labels: {severity: info}
    annotations:
      summary: Agents of team {{ $labels.team }} claimed success against a failing check at least 5 times in the last hour.
  - alert: WardOverrideOrRevocation
    expr: sum by (team, action) (increase(ward_audit_records_total{action=~"override|revocation"}[1h])) > 0
    labels: {severity: info}
    annotations:
      summary: Team {{ $labels.team }} has a new {{ $labels.action }} record. Run ward audit for the details.
