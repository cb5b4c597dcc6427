{{- if and .Values.watchNamespace .Values.shared }}
{{- fail "shared needs a manager that serves all namespaces: unset watchNamespace" }}
{{- end }}
{{- include "ward.roster" (dict "root" $ "namespace" .Release.Namespace "roster" .Values.shared) }}
{{- range $namespace, $team := .Values.teams }}
{{- if and $.Values.watchNamespace (ne $namespace $.Values.watchNamespace) }}
{{- fail (printf "teams.%s is outside watchNamespace, so the manager would not serve it" $namespace) }}
{{- end }}
{{- include "ward.roster" (dict "root" $ "namespace" $namespace "roster" $team) }}
{{- end }}
