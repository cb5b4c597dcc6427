apiVersion: wardcouncil.io/v1alpha1
kind: Policy
metadata:
  name: shop
spec:
  remotes: [github.com/acme/shop]
  checks:
  - name: test
    run: go test ./...
    paths: ["*.go", go.mod]
  protectedPaths: [migrations/]
  rules:
    allowedCommands: ["git commit --no-verify *"]
