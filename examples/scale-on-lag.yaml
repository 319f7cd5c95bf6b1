# KEDA scales the connector `logs` on the operator's own metric, so it needs no Kafka credentials.
# Leave `replicas` out of the connector's file, and Git will not fight the autoscaler.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: logs
  namespace: default
spec:
  scaleTargetRef:
    apiVersion: weirgate.dev/v1alpha1
    kind: KafkaConnector
    name: logs
  minReplicaCount: 1
  # No more than the topic has partitions.
  maxReplicaCount: 6
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus:9090
        # Records of lag for each pod.
        threshold: "100000"
        # The query is empty while the lag is stale or the sink is the limit. With this setting
        # that is an error, on which the autoscaler leaves the count as it is.
        ignoreNullValues: "false"
        query: |
          max(
            weirgate_connector_lag_records{namespace="default", connector="logs"}
            and on (namespace, connector) weirgate_connector_lag_stale == 0
            unless on (namespace, connector) weirgate_connector_condition{reason="SinkIsTheLimit"}
          )
