{{- define "weirgate.name" -}}
{{ .Release.Name }}-operator
{{- end }}

{{/* Releases in different namespaces may have the same name. */}}
{{- define "weirgate.clusterName" -}}
{{ .Release.Namespace }}:{{ include "weirgate.name" . }}
{{- end }}

{{- define "weirgate.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "weirgate.selector" -}}
app.kubernetes.io/name: weirgate-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "weirgate.labels" -}}
{{ include "weirgate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "weirgate.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "weirgate.name" . }}
    namespace: {{ .Release.Namespace }}
{{- end }}
