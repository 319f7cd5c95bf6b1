{{- /* A template, since Helm never upgrades what is in crds/. */}}
{{- if .Values.crds.install }}
{{- $crd := .Files.Get "files/kafkaconnectors.yaml" | fromYaml }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- $_ := set $crd.metadata "annotations" $keep }}
{{ toYaml $crd }}
{{- end }}
