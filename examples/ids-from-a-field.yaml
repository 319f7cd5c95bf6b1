# Indexes each record under the id in its field doc_id. An id's last record decides its document.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: ids-from-a-field
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [documents]
      groupId: documents-index
  id: {from: field, field: doc_id}
  sink:
    elasticsearch:
      url: http://search:9200
      index: documents
