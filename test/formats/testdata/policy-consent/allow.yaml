checks:
- digest: 8e9f023922c525d469a6c816ec23fcb4d468acd52e419fb4d20705ff7cf5896e
  name: test
  policy: shop
  run: go test ./...
projects:
- allowedAt: "2027-01-09T15:00:00Z"
  directory: /srv/shop
  files:
    .ward/policy.yaml: |
      apiVersion: wardcouncil.io/v1alpha1
      kind: Policy
      metadata: {name: own}
      spec:
        checks: [{name: lint, run: make lint}]
