# Moves three partitions to offset 5000, once. A restart goes on from the last commit.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: start-from-offsets
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [events]
      groupId: replay-group
  replay:
    revision: 1
    offsets:
      - {topic: events, partition: 0, offset: 5000}
      - {topic: events, partition: 1, offset: 5000}
      - {topic: events, partition: 2, offset: 5000}
  id: {from: field, field: id}
  sink:
    elasticsearch:
      url: http://search:9200
      index: events
