{{- $monitors := .Values.monitoring.podMonitors }}
{{- if $monitors.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "weirgate.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "weirgate.labels" . | fromYaml) $monitors.labels | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    matchNames: [{{ quote .Release.Namespace }}]
  selector:
    matchLabels: {{- include "weirgate.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ $monitors.interval }}
      # A series' namespace is its connector's, not the operator's.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}-runners
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "weirgate.labels" . | fromYaml) $monitors.labels | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    {{- with .Values.watch.namespaces }}
    matchNames: {{ toJson . }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: weirgate-operator
  podMetricsEndpoints:
    - port: http
      interval: {{ $monitors.interval }}
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_annotation_weirgate_dev_connector]
          targetLabel: connector
{{- end }}

{{- $alerts := .Values.monitoring.alerts }}
{{- if $alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}-alerts
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "weirgate.labels" . | fromYaml) $alerts.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "BEHIND_SECONDS" (int $alerts.behindSeconds | toString) | nindent 2 }}
{{- end }}

{{- $dashboards := .Values.monitoring.dashboards }}
{{- if $dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboards
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "weirgate.labels" . | fromYaml) $dashboards.labels | toYaml | nindent 4 }}
data: {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
