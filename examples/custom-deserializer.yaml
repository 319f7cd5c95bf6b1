# A format and a step from the crate in extension/, in an image that holds its program.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: kafka-custom
spec:
  kafka:
    bootstrapServers: localhost:9092
    properties: {max.poll.interval.ms: "300000"}
  source:
    kafka:
      topics: [json-messages]
      groupId: custom-group
      valueFormat: custom
      custom:
        name: json-document
        config:
          defaults: {language: en}
  steps:
    - custom:
        name: sign
        secretConfig:
          key: {secretKeyRef: {name: signing, key: key}}
  id: {from: field, field: message_id, prefix: kafka-}
  sink:
    elasticsearch:
      url: http://search:9200
      index: messages
  pod:
    image: example.com/my-runner:1
