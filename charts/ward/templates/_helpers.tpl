{{- define "ward.selector" -}}
app.kubernetes.io/name: ward
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ward.labels" -}}
{{ include "ward.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "ward.url" -}}
{{ .Values.link.url | default (ternary (printf "https://%s" .Values.ingress.host) "" .Values.ingress.enabled) }}
{{- end }}

{{/* A binding of one of the chart's roles, in a namespace or, with none, in the whole cluster. */}}
{{- define "ward.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .root.Release.Name }}-{{ .name | default .role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "ward.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .root.Release.Name }}-{{ .role }}
subjects: {{- toYaml .subjects | nindent 0 }}
{{- end }}

{{/* The resources of one namespace: a team's, or the shared ones in the release's. */}}
{{- define "ward.roster" }}
{{- $roster := .roster | default dict }}
{{- $councils := ternary (dict "default" $roster.council) (dict) (hasKey $roster "council") }}
{{- range $kind, $specs := dict "Council" $councils "Model" $roster.models "Advisor" $roster.advisors "MemoryEngine" $roster.memoryEngines "Policy" $roster.policies "Skill" $roster.skills }}
{{- range $name, $spec := $specs }}
---
apiVersion: wardcouncil.io/v1alpha1
kind: {{ $kind }}
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $.namespace }}
  labels: {{- include "ward.labels" $.root | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
