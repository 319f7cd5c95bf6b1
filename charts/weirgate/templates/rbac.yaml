{{- define "weirgate.rules" -}}
rules:
  - apiGroups: [weirgate.dev]
    resources: [kafkaconnectors]
    verbs: [list, watch]
  - apiGroups: [weirgate.dev]
    resources: [kafkaconnectors/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- if .Values.plugins.enabled }}
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, create]
  {{- end }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "weirgate.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weirgate.labels" . | nindent 4 }}

{{- /* The empty name stands for the whole cluster. */}}
{{- range $namespace := .Values.watch.namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "weirgate.clusterName" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "weirgate.labels" $ | nindent 4 }}
{{ include "weirgate.rules" $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "weirgate.clusterName" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "weirgate.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "weirgate.clusterName" $ }}
{{ include "weirgate.subjects" $ }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "weirgate.name" . }}-election
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weirgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "weirgate.name" . }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "weirgate.name" . }}-election
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weirgate.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "weirgate.name" . }}-election
{{ include "weirgate.subjects" . }}
