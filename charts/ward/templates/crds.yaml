{{- /*
Helm installs crds/ and never upgrades it, and the API would refuse what a newer manager writes. They cannot be
templates, since the roster needs them first. Flux and Argo CD upgrade them, and so pass.
*/}}
{{- $fix := "First run: helm show crds CHART | kubectl apply --server-side --force-conflicts --field-manager helm -f -" }}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
{{- $crd := fromYaml ($.Files.Get $path) }}
{{- with lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- if ne (toJson .spec.versions) (toJson $crd.spec.versions) }}
{{- fail (printf "the CRD %s is of another version of Ward, and Helm does not upgrade CRDs. %s" .metadata.name $fix) }}
{{- end }}
{{- else }}
{{- if and $.Release.IsUpgrade (lookup $crd.apiVersion $crd.kind "" "councils.wardcouncil.io") }}
{{- fail (printf "the CRD %s is missing, and Helm does not install CRDs in an upgrade. %s" $crd.metadata.name $fix) }}
{{- end }}
{{- end }}
{{- end }}
