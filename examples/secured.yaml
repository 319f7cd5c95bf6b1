# TLS and passwords on both sides. A changed Secret takes effect without a restart.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: orders
spec:
  kafka:
    bootstrapServers: kafka:9093
    tls:
      ca: {configMapKeyRef: {name: authority, key: ca.crt}}
    sasl:
      mechanism: SCRAM-SHA-512
      username: {value: app}
      password: {secretKeyRef: {name: passwords, key: kafka}}
  source:
    kafka:
      topics: [orders]
  sink:
    elasticsearch:
      url: https://search:9200
      index: orders_index
      tls:
        ca: {configMapKeyRef: {name: authority, key: ca.crt}}
      auth:
        basic:
          username: {value: app}
          password: {secretKeyRef: {name: passwords, key: search}}
