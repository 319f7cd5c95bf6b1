# Keeps an index equal to a table, from Debezium's change events in Avro. Each document has its row's primary key as its id.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: orders
spec:
  kafka:
    bootstrapServers: kafka:9092
  schemaRegistry:
    url: http://registry:8081
  source:
    kafka:
      topics: [db.shop.orders]
      keyFormat: avro
      valueFormat: avro
  steps:
    - debezium: {}
  id: {from: key}
  sink:
    elasticsearch:
      url: http://search:9200
      index: orders
