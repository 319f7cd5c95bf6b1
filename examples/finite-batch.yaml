# Runs as a Job, and ends after 10,000 records or once none has come for five seconds.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: finite-batch
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [batch-topic]
      groupId: batch-consumer
  id: {from: field, field: id}
  until: {maxRecords: 10000, idle: 5s}
  sink:
    elasticsearch:
      url: http://search:9200
      index: batch
