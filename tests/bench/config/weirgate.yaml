apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: bench
spec:
  kafka:
    bootstrapServers: "{kafka}"
  source:
    kafka:
      topics: ["{topic}"]
      groupId: "{group}"
  sink:
    elasticsearch:
      url: "{url}"
      index: "{index}"
