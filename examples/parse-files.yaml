# Reads file names from the keys of one topic, and publishes each file's text and metadata to another.
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: parse-files
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [tika-fetch-requests]
      # The values are not used, so they may be anything.
      valueFormat: bytes
  steps:
    - fetch:
        basePath: /data/input
    - parse:
        mode: rmeta
        writeLimit: -1
        throwOnWriteLimitReached: true
        onParseException: emit
        workers: 4
  sink:
    kafka:
      topic: tika-parsed-docs
  # For a file that is missing or over a limit, and for a text that is too large for the topic.
  onRecordError:
    action: deadLetter
    topic: tika-failed-requests
  pod:
    volumes:
      - name: input
        mountPath: /data/input
        persistentVolumeClaim: {claimName: documents, readOnly: true}
