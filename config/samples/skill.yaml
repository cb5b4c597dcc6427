apiVersion: wardcouncil.io/v1alpha1
kind: Skill
metadata:
  name: safe-migrations
spec:
  description: Schema changes that must not lock a table or lose data.
  triggers: [migration, alter table]
  body: |
    A migration runs while the previous release still serves traffic.
    Flag a dropped or renamed column that the previous release reads, and an index built without CONCURRENTLY.
