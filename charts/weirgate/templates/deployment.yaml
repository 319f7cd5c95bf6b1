apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "weirgate.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weirgate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "weirgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "weirgate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "weirgate.name" . }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "weirgate.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "weirgate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/local/bin/weirgate-operator]
          args:
            - --identity=$(POD_NAME)
            - --lease={{ include "weirgate.name" . }}
            - --listen={{ .Values.ipv6 | ternary "[::]" "0.0.0.0" }}:8080
            - --status-interval={{ .Values.statusInterval }}
            - --concurrent-upgrades={{ .Values.runner.concurrentUpgrades }}
            - --runner-pull-policy={{ .Values.image.pullPolicy }}
            - {{ print "--runner-image=" (.Values.runner.image | default (include "weirgate.image" .)) | quote }}
            - {{ print "--runner-resources=" (toJson .Values.runner.resources) | quote }}
            - {{ print "--selector=" .Values.watch.selector | quote }}
            {{- if .Values.plugins.enabled }}
            - {{ print "--plugin-image=" (.Values.plugins.image | default (print (include "weirgate.image" .) "-jre")) | quote }}
            - {{ print "--plugin-resources=" (toJson .Values.plugins.resources) | quote }}
            {{- end }}
            {{- $allowed := .Values.allowed }}
            {{- range $flag, $values := dict "namespace" .Values.watch.namespaces "allow-image" $allowed.images "allow-service-account" $allowed.serviceAccounts "allow-volume" $allowed.volumes }}
            {{- range $values }}
            - {{ printf "--%s=%s" $flag . | quote }}
            {{- end }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
