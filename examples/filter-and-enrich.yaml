# Drops the records that have no field named valid, and adds Kafka's metadata to the others.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: filter-and-enrich
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [messages]
  steps:
    - drop: {}
      when: {field: valid, exists: false}
    - copy:
        $partition: kafka_partition
        $offset: kafka_offset
        $timestamp: kafka_timestamp
  id: {from: field, field: id}
  sink:
    elasticsearch:
      url: http://search:9200
      index: messages
