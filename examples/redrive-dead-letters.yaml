# Once the cause is fixed, such as the index's mapping, this Job delivers the dead letters under
# the ids that they would have had. Give it the `id` and the sink of the connector that wrote them.
# With ids from keys or fields, use a replay instead.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: orders-redrive
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [orders.dlq]
      redrive: true
  sink:
    elasticsearch:
      url: http://search:9200
      index: orders_index
  until:
    caughtUp: true
    # Change it to deliver the dead letters that have come since.
    revision: 1
