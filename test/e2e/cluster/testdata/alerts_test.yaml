# For promtool. The team payments triggers each alert, and the healthy team search triggers none.
rule_files: [../../../../charts/ward/monitoring/alerts.yaml]
evaluation_interval: 5m
tests:
- interval: 5m
  input_series:
  - {series: ward_hosts, values: 1x36}
  - {series: 'ward_reviews_total{team="payments",advisor="security",outcome="reviewed"}', values: 0+7x36}
  - {series: 'ward_reviews_total{team="payments",advisor="security",outcome="unreviewed"}', values: 0+3x36}
  - {series: 'ward_reviews_total{team="search",advisor="security",outcome="reviewed"}', values: 0+9x36}
  - {series: 'ward_reviews_total{team="search",advisor="security",outcome="unreviewed"}', values: 0+1x36}
  - {series: 'ward_sessions{team="payments"}', values: 2x36}
  - {series: 'ward_backlog_events{team="payments"}', values: 500x36}
  - {series: 'ward_sessions{team="search"}', values: 0x36}
  - {series: 'ward_backlog_events{team="search"}', values: 500x36}
  - {series: 'ward_review_duration_seconds_bucket{team="payments",advisor="security",le="32"}', values: 0+5x36}
  - {series: 'ward_review_duration_seconds_bucket{team="payments",advisor="security",le="64"}', values: 0+10x36}
  - {series: 'ward_review_duration_seconds_bucket{team="payments",advisor="security",le="+Inf"}', values: 0+10x36}
  - {series: 'ward_review_duration_seconds_bucket{team="search",advisor="security",le="32"}', values: 0+10x36}
  - {series: 'ward_review_duration_seconds_bucket{team="search",advisor="security",le="+Inf"}', values: 0+10x36}
  - {series: 'ward_verdicts_total{team="payments",verdict="contradicted"}', values: 0+1x36}
  - {series: 'ward_verdicts_total{team="search",verdict="verified"}', values: 0+1x36}
  - {series: 'ward_audit_records_total{team="payments",action="override"}', values: 0x30 1x5}
  - {series: 'ward_audit_records_total{team="search",action="blocker"}', values: 0+1x36}
  promql_expr_test:
  - expr: count by (alertname, team) (ALERTS{alertstate="firing"})
    eval_time: 3h
    exp_samples:
    - {labels: '{alertname="WardWorkUnreviewed",team="payments"}', value: 1}
    - {labels: '{alertname="WardBacklogHigh",team="payments"}', value: 1}
    - {labels: '{alertname="WardReviewsSlow",team="payments"}', value: 1}
    - {labels: '{alertname="WardFalseSuccessClaims",team="payments"}', value: 1}
    - {labels: '{alertname="WardOverrideOrRevocation",team="payments"}', value: 1}
  - expr: count by (alertname) (ALERTS{alertstate="firing",alertname="WardManagerDown"})
    eval_time: 3h30m
    exp_samples:
    - {labels: '{alertname="WardManagerDown"}', value: 1}
- interval: 15m
  input_series:
  - {series: 'ward_spend_total{team="payments"}', values: 0+1x672 700+30x3}
  - {series: 'ward_spend_total{team="search"}', values: 0+1x676}
  promql_expr_test:
  - expr: count by (team) (ALERTS{alertstate="firing",alertname="WardSpendSpike"})
    eval_time: 169h
    exp_samples:
    - {labels: '{team="payments"}', value: 1}
