apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: bench
spec:
  kafka:
    bootstrapServers: "{kafka}"
    {tls}
  source:
    kafka:
      topics: ["{topic}"]
      groupId: "{group}"
      {source}
  sink:
    {sink}
  {spec}
