{{- if and .Values.aggregateRoles (empty .Values.watch.namespaces) }}
{{- $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "weirgate.clusterName" $ }}-{{ $role }}
  labels:
    {{- include "weirgate.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [weirgate.dev]
    resources: [kafkaconnectors, kafkaconnectors/scale]
    verbs: {{ toJson $allowed }}
{{- end }}
{{- end }}
