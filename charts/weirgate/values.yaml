# One image holds the operator and the runner.
image:
  repository: weirgate
  # The chart's appVersion, unless set.
  tag: ""
  pullPolicy: IfNotPresent
# For the operator's own pods. A connector names its own in pod.imagePullSecrets.
imagePullSecrets: []

crds:
  # Installs and upgrades the CRD. An uninstall keeps it, and so every connector.
  install: true

watch:
  # The namespaces to watch, with a Role in each. Empty means all, with a ClusterRole.
  namespaces: []
  # A label selector for connectors, to share them between releases, such as a canary.
  selector: ""

# One replica leads, and the others stand by.
replicas: 2
resources:
  requests: {cpu: 20m, memory: 48Mi}
  limits: {memory: 192Mi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

# Makes the operator and the runners listen on IPv6.
ipv6: false
# The least time between two writes of a status in which only figures changed.
statusInterval: 10s
# Lets the built-in view, edit and admin roles cover connectors.
aggregateRoles: true

runner:
  # Set it to upgrade the operator and keep the runners' image.
  image: ""
  # Where a connector sets none.
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 128Mi}
  # How many connectors roll at once after an upgrade.
  concurrentUpgrades: 3

plugins:
  # Lets connectors run Kafka Connect plugins. Whoever may create a connector can then run any Java code in its pod.
  enabled: false
  # The runner with Java. The image above with -jre after its tag, unless set.
  image: ""
  # Where such a connector sets none. The heap follows the memory limit.
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 512Mi}

# What a connector's pod section may name. A final * matches any ending.
allowed:
  # Such as registry.example/weirgate:*
  images: []
  # As namespace/name, such as team-*/msk-reader
  serviceAccounts: []
  volumes: [configMap, emptyDir, persistentVolumeClaim]

monitoring:
  # These two need the Prometheus Operator. Their labels are what your Prometheus selects by.
  podMonitors:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
    # The age of the oldest undelivered record at which a running connector is behind.
    behindSeconds: 900
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboards:
    enabled: false
    labels: {grafana_dashboard: "1"}
