# The smallest useful connector: the topic `logs` flows into the index `logs_index`.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: logs
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [logs]
  sink:
    elasticsearch:
      url: http://search:9200
      index: logs_index
