# Generated from the types in crds/src. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkaconnectors.weirgate.dev
spec:
  group: weirgate.dev
  names:
    kind: KafkaConnector
    plural: kafkaconnectors
    shortNames:
    - kconn
    singular: kafkaconnector
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.columns.pods
      name: Pods
      type: string
    - jsonPath: .status.columns.lag
      name: Lag
      type: string
    - jsonPath: .status.columns.behind
      name: Behind
      type: string
    - jsonPath: .status.columns.rate
      name: Rate
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Moves records from a source to a sink, and shows where the data stands.
        properties:
          spec:
            description: Moves records from a source to a sink, in pods of its own.
            properties:
              id:
                default:
                  from: coordinates
                description: How each document gets its id, after the steps.
                properties:
                  field:
                    description: |-
                      With `from: field`, the path of a string or number, such as `order.id`. Quote a key that
                      holds a dot: `labels."app.io/name"`.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  from:
                    default: coordinates
                    description: |-
                      `coordinates` is `topic+partition+offset+timestamp`. `connectCoordinates` is Kafka
                      Connect's `topic+partition+offset`. With `key` or `field`, an id's last record decides its
                      document. With `none` the destination makes up ids, so a retry can write a record twice.
                    enum:
                    - coordinates
                    - connectCoordinates
                    - key
                    - field
                    - none
                    type: string
                  maxChildren:
                    description: |-
                      For steps that make several documents of a record: the most children that an id may have.
                      Each record then deletes the children `ID#1` to `ID#N` that it does not write.
                    format: int32
                    maximum: 10000.0
                    minimum: 1.0
                    type: integer
                  prefix:
                    description: Text to put before every id.
                    maxLength: 128
                    type: string
                type: object
              kafka:
                description: The Kafka cluster that holds the source topics and the dead letters.
                properties:
                  bootstrapServers:
                    description: Brokers to contact first, as `host:port` with no scheme, separated by commas.
                    pattern: ^ *[^ ,/@]+( *, *[^ ,/@]+)* *$
                    type: string
                  properties:
                    additionalProperties:
                      description: >-
                        IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                        YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                        This allows you to have, for example, a JSON field that can accept a name or number.
                      x-kubernetes-int-or-string: true
                    description: Further client settings, by librdkafka's names, from an allowlist.
                    maxProperties: 64
                    type: object
                  sasl:
                    description: How to sign in.
                    properties:
                      aws:
                        description: The AWS identity for MSK.
                        properties:
                          accessKeyId:
                            description: An access key. Without one, the pod's own AWS identity is used.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          region:
                            description: The region to sign for, such as `eu-west-1`.
                            pattern: ^[a-z0-9-]+$
                            type: string
                          secretAccessKey:
                            description: The access key's secret.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          sessionToken:
                            description: The session token of a temporary key.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        required:
                        - region
                        type: object
                      mechanism:
                        description: |-
                          `PLAIN` and the `SCRAM` ones take `username` and `password`, `OAUTHBEARER` takes `oauth`,
                          and `AWS_MSK_IAM` takes `aws`.
                        enum:
                        - PLAIN
                        - SCRAM-SHA-256
                        - SCRAM-SHA-512
                        - OAUTHBEARER
                        - AWS_MSK_IAM
                        type: string
                      oauth:
                        description: Where to get tokens, by OAuth's client credentials grant.
                        properties:
                          clientId:
                            description: The client's id.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          clientSecret:
                            description: The client's secret.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          scope:
                            description: The scopes to ask for, separated by spaces.
                            type: string
                          tls:
                            description: Certificates for the token endpoint.
                            properties:
                              ca:
                                description: PEM certificates to trust, in place of the system's.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              certificate:
                                description: The client's PEM certificate chain, for mutual TLS.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              key:
                                description: The client's PEM private key, not encrypted.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            type: object
                          url:
                            description: The token endpoint.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - clientId
                        - clientSecret
                        - url
                        type: object
                      password:
                        description: The user's password.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      username:
                        description: The user's name.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                    required:
                    - mechanism
                    type: object
                  tls:
                    description: |-
                      Turns TLS on; `{}` trusts the system's authorities. Certificates and host names are always
                      verified.
                    properties:
                      ca:
                        description: PEM certificates to trust, in place of the system's.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      certificate:
                        description: The client's PEM certificate chain, for mutual TLS.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      key:
                        description: The client's PEM private key, not encrypted.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                    type: object
                required:
                - bootstrapServers
                type: object
              onRecordError:
                default:
                  action: halt
                  maxPercent: 50
                description: |-
                  What happens to a record that can never be delivered. A fault of the destination is not
                  such a case: it is retried without limit.
                properties:
                  action:
                    default: halt
                    description: |-
                      `halt` stops the record's partition there, and the others go on. `skip` counts and logs the
                      record. `deadLetter` copies it to `topic`.
                    enum:
                    - halt
                    - skip
                    - deadLetter
                    type: string
                  connectHeaders:
                    description: >-
                      Also gives dead letters the `__connect.errors.*` headers that Kafka Connect's
                      tools read.
                    type: boolean
                  maxPercent:
                    default: 50
                    description: |-
                      When more than this share of a run of 1,000 records were bad, the next bad one halts its
                      partition, whatever `action` says. 100 turns the limit off.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    type: integer
                  records:
                    description: Single records that get another action, such as the one that halted a partition.
                    items:
                      properties:
                        action:
                          description: What to do if this record is bad.
                          enum:
                          - halt
                          - skip
                          - deadLetter
                          type: string
                        offset:
                          description: The record's offset.
                          format: int64
                          minimum: 0.0
                          type: integer
                        partition:
                          description: The partition.
                          format: int32
                          minimum: 0.0
                          type: integer
                        topic:
                          description: The topic.
                          maxLength: 249
                          pattern: ^[a-zA-Z0-9._-]+$
                          type: string
                      required:
                      - action
                      - offset
                      - partition
                      - topic
                      type: object
                    maxItems: 1000
                    type: array
                  topic:
                    description: The dead-letter topic. It is made if it is missing.
                    maxLength: 249
                    pattern: ^[a-zA-Z0-9._-]+$
                    type: string
                type: object
              pod:
                description: Settings of the connector's pods.
                properties:
                  affinity:
                    description: Nodes and pods to be near, or away from.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to add to each pod. Changing one rolls the pods.
                    type: object
                  image:
                    description: >-
                      A runner image in place of the operator's own, from those that the operator
                      allows.
                    minLength: 1
                    type: string
                  imagePullSecrets:
                    description: Secrets to pull the image with.
                    items:
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to add to each pod.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  priorityClassName:
                    description: The pods' priority class.
                    minLength: 1
                    type: string
                  resources:
                    description: CPU and memory for each pod. The runner sizes its buffers from the memory limit.
                    properties:
                      limits:
                        additionalProperties:
                          description: >-
                            IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                            YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                            This allows you to have, for example, a JSON field that can accept a name or number.
                          x-kubernetes-int-or-string: true
                        description: "What a pod may use at most, such as `{memory: 256Mi}`."
                        type: object
                      requests:
                        additionalProperties:
                          description: >-
                            IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                            YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                            This allows you to have, for example, a JSON field that can accept a name or number.
                          x-kubernetes-int-or-string: true
                        description: "What the scheduler sets aside, such as `{cpu: 100m, memory: 64Mi}`."
                        type: object
                    type: object
                  serviceAccountName:
                    description: |-
                      A service account, from those that the operator allows, for a cloud identity. The pod gets
                      no token for the Kubernetes API.
                    minLength: 1
                    type: string
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      description: >-
                        The pod this Toleration is attached to tolerates any taint that matches the
                        triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                  topologySpreadConstraints:
                    description: How the pods spread over nodes and zones.
                    items:
                      description: >-
                        TopologySpreadConstraint specifies how to spread matching pods among the given
                        topology.
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                  volumes:
                    description: Volumes, each mounted at its `mountPath`, or else at `/mnt/<name>`.
                    items:
                      properties:
                        configMap:
                          description: Every key of a ConfigMap in the resource's namespace.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        emptyDir:
                          description: Scratch space that ends with the pod.
                          properties:
                            sizeLimit:
                              description: The size at which the pod is evicted, such as `1Gi`.
                              x-kubernetes-int-or-string: true
                          type: object
                        mountPath:
                          description: "Its folder in the pod: `/data`, `/media`, `/mnt` or `/srv`, or one below them. The default is `/mnt/<name>`."
                          maxLength: 255
                          pattern: ^/(data|media|mnt|srv)(/[A-Za-z0-9_][-A-Za-z0-9_.]*)*$
                          type: string
                        name:
                          description: >-
                            The volume's name. Beside it, set exactly one of `persistentVolumeClaim`,
                            `emptyDir` and `configMap`.
                          maxLength: 56
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        persistentVolumeClaim:
                          description: A claim in the resource's namespace.
                          properties:
                            claimName:
                              description: The claim's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            readOnly:
                              description: Mounts it read-only. With a writable claim, old pods end before new ones start.
                              type: boolean
                          required:
                          - claimName
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                type: object
              replay:
                description: Moves the connector's position, once for each revision.
                properties:
                  offsets:
                    description: Goes to these offsets. Other partitions stay where they are.
                    items:
                      properties:
                        offset:
                          description: The record's offset.
                          format: int64
                          minimum: 0.0
                          type: integer
                        partition:
                          description: The partition.
                          format: int32
                          minimum: 0.0
                          type: integer
                        topic:
                          description: The topic.
                          maxLength: 249
                          pattern: ^[a-zA-Z0-9._-]+$
                          type: string
                      required:
                      - offset
                      - partition
                      - topic
                      type: object
                    maxItems: 10000
                    minItems: 1
                    type: array
                  position:
                    description: Goes to the oldest record that remains. For a plugin, it erases every offset.
                    enum:
                    - earliest
                    type: string
                  revision:
                    description: |-
                      Raise it to replay again. Each partition's commit records the last revision applied, so
                      the same or a lower one does nothing.
                    format: int64
                    minimum: 1.0
                    type: integer
                  sourceOffsets:
                    description: "For a plugin: sets the offsets of these source partitions. The others stay as they are."
                    items:
                      properties:
                        offset:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Its new offset. Without one, the partition's offset is erased.
                          type: object
                        partition:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: The source partition, as `status.plugin.offsets` shows it.
                          type: object
                      required:
                      - partition
                      type: object
                    maxItems: 10000
                    minItems: 1
                    type: array
                  timestamp:
                    description: Goes to the first record at or after this time.
                    format: date-time
                    type: string
                required:
                - revision
                type: object
              replicas:
                default: 1
                description: How many pods share the partitions. At 0, one idle pod keeps measuring the lag.
                format: int32
                maximum: 1000.0
                minimum: 0.0
                type: integer
              schemaRegistry:
                description: |-
                  The registry that has the schemas of `avro`, `protobuf` and `jsonSchema` records. It must
                  speak Confluent's API.
                properties:
                  auth:
                    description: How to sign in. Exactly one member.
                    oneOf:
                    - required:
                      - basic
                    - required:
                      - apiKey
                    - required:
                      - bearer
                    - required:
                      - aws
                    properties:
                      apiKey:
                        description: An Elasticsearch API key, in its `encoded` form.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      aws:
                        description: AWS Signature Version 4.
                        properties:
                          accessKeyId:
                            description: An access key. Without one, the pod's own AWS identity is used.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          region:
                            description: The region to sign for, such as `eu-west-1`.
                            pattern: ^[a-z0-9-]+$
                            type: string
                          secretAccessKey:
                            description: The access key's secret.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          service:
                            default: es
                            description: "`es` for an OpenSearch Service domain, `aoss` for a serverless collection."
                            enum:
                            - es
                            - aoss
                            type: string
                          sessionToken:
                            description: The session token of a temporary key.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        required:
                        - region
                        type: object
                      basic:
                        description: A user and password.
                        properties:
                          password:
                            description: The user's password.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          username:
                            description: The user's name.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        required:
                        - password
                        - username
                        type: object
                      bearer:
                        description: A bearer token.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                    type: object
                  compression:
                    default: none
                    description: How request bodies are compressed.
                    enum:
                    - none
                    - gzip
                    type: string
                  headers:
                    additionalProperties:
                      type: string
                    description: Headers to add to every request.
                    type: object
                  proxy:
                    description: An HTTP proxy to go through. Proxy settings in the environment are not read.
                    properties:
                      basic:
                        description: The user and password that the proxy asks for.
                        properties:
                          password:
                            description: The user's password.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          username:
                            description: The user's name.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        required:
                        - password
                        - username
                        type: object
                      url:
                        description: The proxy's URL.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - url
                    type: object
                  secretHeaders:
                    additionalProperties:
                      oneOf:
                      - required:
                        - value
                      - required:
                        - secretKeyRef
                      - required:
                        - configMapKeyRef
                      - required:
                        - file
                      - required:
                        - env
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              maxLength: 253
                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                              type: string
                            name:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        env:
                          type: string
                        file:
                          type: string
                        secretKeyRef:
                          properties:
                            key:
                              maxLength: 253
                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                              type: string
                            name:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        value:
                          type: string
                      type: object
                    description: Headers whose values are credentials.
                    type: object
                  timeout:
                    description: How long to wait for a reply before trying again. `30s` unless set.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  tls:
                    description: Certificates for `https`. Certificates and host names are always verified.
                    properties:
                      ca:
                        description: PEM certificates to trust, in place of the system's.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      certificate:
                        description: The client's PEM certificate chain, for mutual TLS.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                      key:
                        description: The client's PEM private key, not encrypted.
                        oneOf:
                        - required:
                          - value
                        - required:
                          - secretKeyRef
                        - required:
                          - configMapKeyRef
                        - required:
                          - file
                        - required:
                          - env
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          env:
                            type: string
                          file:
                            type: string
                          secretKeyRef:
                            properties:
                              key:
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            type: string
                        type: object
                    type: object
                  url:
                    description: |-
                      The server's URL. Separate several nodes with commas: they share the requests, and one
                      that fails is passed over.
                    maxLength: 4096
                    minLength: 1
                    type: string
                required:
                - url
                type: object
              sink:
                description: Where documents go. Exactly one member.
                oneOf:
                - required:
                  - elasticsearch
                - required:
                  - solr
                - required:
                  - http
                - required:
                  - kafka
                - required:
                  - file
                - required:
                  - custom
                properties:
                  custom:
                    description: A sink of the runner in `pod.image`.
                    properties:
                      config:
                        description: Its settings.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      name:
                        description: The name that the runner in `pod.image` registers it under.
                        maxLength: 128
                        minLength: 1
                        type: string
                      secretConfig:
                        additionalProperties:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          - required:
                            - file
                          - required:
                            - env
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            env:
                              type: string
                            file:
                              type: string
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              type: string
                          type: object
                        description: Its settings whose values are credentials.
                        type: object
                    required:
                    - name
                    type: object
                  elasticsearch:
                    description: Indexes documents in Elasticsearch or OpenSearch, through the bulk API.
                    properties:
                      auth:
                        description: How to sign in. Exactly one member.
                        oneOf:
                        - required:
                          - basic
                        - required:
                          - apiKey
                        - required:
                          - bearer
                        - required:
                          - aws
                        properties:
                          apiKey:
                            description: An Elasticsearch API key, in its `encoded` form.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          aws:
                            description: AWS Signature Version 4.
                            properties:
                              accessKeyId:
                                description: An access key. Without one, the pod's own AWS identity is used.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              region:
                                description: The region to sign for, such as `eu-west-1`.
                                pattern: ^[a-z0-9-]+$
                                type: string
                              secretAccessKey:
                                description: The access key's secret.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              service:
                                default: es
                                description: "`es` for an OpenSearch Service domain, `aoss` for a serverless collection."
                                enum:
                                - es
                                - aoss
                                type: string
                              sessionToken:
                                description: The session token of a temporary key.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - region
                            type: object
                          basic:
                            description: A user and password.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          bearer:
                            description: A bearer token.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      compression:
                        default: none
                        description: How request bodies are compressed.
                        enum:
                        - none
                        - gzip
                        type: string
                      dataStream:
                        description: |-
                          In place of `index`: a data stream, with the same placeholders. A document without
                          `@timestamp` gets its record's timestamp.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers to add to every request.
                        type: object
                      index:
                        description: |-
                          The index or alias. It may hold `{topic}`, `{date:%Y.%m.%d}` (the record's timestamp, in
                          UTC) and `{field:path}`; their text is put in lower case.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      onTombstone:
                        description: |-
                          What a record with no value does: `delete`, the default with ids from keys, or `ignore`,
                          which counts it as dropped.
                        enum:
                        - delete
                        - ignore
                        type: string
                      pipeline:
                        description: The ingest pipeline that documents pass.
                        minLength: 1
                        type: string
                      proxy:
                        description: An HTTP proxy to go through. Proxy settings in the environment are not read.
                        properties:
                          basic:
                            description: The user and password that the proxy asks for.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          url:
                            description: The proxy's URL.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - url
                        type: object
                      routing:
                        description: The value that picks a document's shard, such as `{field:tenant}` or `{key}`.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      secretHeaders:
                        additionalProperties:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          - required:
                            - file
                          - required:
                            - env
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            env:
                              type: string
                            file:
                              type: string
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              type: string
                          type: object
                        description: Headers whose values are credentials.
                        type: object
                      timeout:
                        description: How long to wait for a reply before trying again. `30s` unless set.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      tls:
                        description: Certificates for `https`. Certificates and host names are always verified.
                        properties:
                          ca:
                            description: PEM certificates to trust, in place of the system's.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          certificate:
                            description: The client's PEM certificate chain, for mutual TLS.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          key:
                            description: The client's PEM private key, not encrypted.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      url:
                        description: |-
                          The server's URL. Separate several nodes with commas: they share the requests, and one
                          that fails is passed over.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      writeMethod:
                        default: index
                        description: "`index` replaces the whole document. `upsert` merges the record's fields into it."
                        enum:
                        - index
                        - upsert
                        type: string
                    required:
                    - url
                    type: object
                  file:
                    description: Appends one JSON document per line.
                    properties:
                      path:
                        description: The file to append to, or `-` for standard output.
                        minLength: 1
                        type: string
                    required:
                    - path
                    type: object
                  http:
                    description: Sends documents to an HTTP endpoint, whose `url` may have a path and a query.
                    properties:
                      auth:
                        description: How to sign in. Exactly one member.
                        oneOf:
                        - required:
                          - basic
                        - required:
                          - apiKey
                        - required:
                          - bearer
                        - required:
                          - aws
                        properties:
                          apiKey:
                            description: An Elasticsearch API key, in its `encoded` form.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          aws:
                            description: AWS Signature Version 4.
                            properties:
                              accessKeyId:
                                description: An access key. Without one, the pod's own AWS identity is used.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              region:
                                description: The region to sign for, such as `eu-west-1`.
                                pattern: ^[a-z0-9-]+$
                                type: string
                              secretAccessKey:
                                description: The access key's secret.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              service:
                                default: es
                                description: "`es` for an OpenSearch Service domain, `aoss` for a serverless collection."
                                enum:
                                - es
                                - aoss
                                type: string
                              sessionToken:
                                description: The session token of a temporary key.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - region
                            type: object
                          basic:
                            description: A user and password.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          bearer:
                            description: A bearer token.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      badRecordStatuses:
                        default:
                        - 400
                        - 413
                        - 422
                        description: |-
                          The statuses with which the endpoint refuses a document for good. Any other failure is
                          retried without limit.
                        items:
                          format: int32
                          type: integer
                        maxItems: 16
                        type: array
                      compression:
                        default: none
                        description: How request bodies are compressed.
                        enum:
                        - none
                        - gzip
                        type: string
                      concurrency:
                        default: 4
                        description: >-
                          How many requests a pod has in flight. With 1, each partition's records arrive
                          in order.
                        format: int32
                        maximum: 64.0
                        minimum: 1.0
                        type: integer
                      format:
                        default: jsonLines
                        description: |-
                          What a request holds: `jsonLines` is one document a line, `jsonArray` a list of documents,
                          and `single` one document.
                        enum:
                        - jsonLines
                        - jsonArray
                        - single
                        type: string
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers to add to every request.
                        type: object
                      method:
                        default: POST
                        description: The requests' method.
                        enum:
                        - POST
                        - PUT
                        - PATCH
                        type: string
                      proxy:
                        description: An HTTP proxy to go through. Proxy settings in the environment are not read.
                        properties:
                          basic:
                            description: The user and password that the proxy asks for.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          url:
                            description: The proxy's URL.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - url
                        type: object
                      secretHeaders:
                        additionalProperties:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          - required:
                            - file
                          - required:
                            - env
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            env:
                              type: string
                            file:
                              type: string
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              type: string
                          type: object
                        description: Headers whose values are credentials.
                        type: object
                      timeout:
                        description: How long to wait for a reply before trying again. `30s` unless set.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      tls:
                        description: Certificates for `https`. Certificates and host names are always verified.
                        properties:
                          ca:
                            description: PEM certificates to trust, in place of the system's.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          certificate:
                            description: The client's PEM certificate chain, for mutual TLS.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          key:
                            description: The client's PEM private key, not encrypted.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      url:
                        description: |-
                          The server's URL. Separate several nodes with commas: they share the requests, and one
                          that fails is passed over.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - url
                    type: object
                  kafka:
                    description: Writes records to Kafka, with their keys, headers and timestamps, in order.
                    properties:
                      cluster:
                        description: The cluster to write to, if it is not `kafka`. Its fields are the same.
                        properties:
                          bootstrapServers:
                            description: Brokers to contact first, as `host:port` with no scheme, separated by commas.
                            pattern: ^ *[^ ,/@]+( *, *[^ ,/@]+)* *$
                            type: string
                          properties:
                            additionalProperties:
                              description: >-
                                IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                                YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                                This allows you to have, for example, a JSON field that can accept a name or number.
                              x-kubernetes-int-or-string: true
                            description: Further client settings, by librdkafka's names, from an allowlist.
                            maxProperties: 64
                            type: object
                          sasl:
                            description: How to sign in.
                            properties:
                              aws:
                                description: The AWS identity for MSK.
                                properties:
                                  accessKeyId:
                                    description: An access key. Without one, the pod's own AWS identity is used.
                                    oneOf:
                                    - required:
                                      - value
                                    - required:
                                      - secretKeyRef
                                    - required:
                                      - configMapKeyRef
                                    - required:
                                      - file
                                    - required:
                                      - env
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      env:
                                        type: string
                                      file:
                                        type: string
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        type: string
                                    type: object
                                  region:
                                    description: The region to sign for, such as `eu-west-1`.
                                    pattern: ^[a-z0-9-]+$
                                    type: string
                                  secretAccessKey:
                                    description: The access key's secret.
                                    oneOf:
                                    - required:
                                      - value
                                    - required:
                                      - secretKeyRef
                                    - required:
                                      - configMapKeyRef
                                    - required:
                                      - file
                                    - required:
                                      - env
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      env:
                                        type: string
                                      file:
                                        type: string
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        type: string
                                    type: object
                                  sessionToken:
                                    description: The session token of a temporary key.
                                    oneOf:
                                    - required:
                                      - value
                                    - required:
                                      - secretKeyRef
                                    - required:
                                      - configMapKeyRef
                                    - required:
                                      - file
                                    - required:
                                      - env
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      env:
                                        type: string
                                      file:
                                        type: string
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        type: string
                                    type: object
                                required:
                                - region
                                type: object
                              mechanism:
                                description: |-
                                  `PLAIN` and the `SCRAM` ones take `username` and `password`, `OAUTHBEARER` takes `oauth`,
                                  and `AWS_MSK_IAM` takes `aws`.
                                enum:
                                - PLAIN
                                - SCRAM-SHA-256
                                - SCRAM-SHA-512
                                - OAUTHBEARER
                                - AWS_MSK_IAM
                                type: string
                              oauth:
                                description: Where to get tokens, by OAuth's client credentials grant.
                                properties:
                                  clientId:
                                    description: The client's id.
                                    oneOf:
                                    - required:
                                      - value
                                    - required:
                                      - secretKeyRef
                                    - required:
                                      - configMapKeyRef
                                    - required:
                                      - file
                                    - required:
                                      - env
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      env:
                                        type: string
                                      file:
                                        type: string
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        type: string
                                    type: object
                                  clientSecret:
                                    description: The client's secret.
                                    oneOf:
                                    - required:
                                      - value
                                    - required:
                                      - secretKeyRef
                                    - required:
                                      - configMapKeyRef
                                    - required:
                                      - file
                                    - required:
                                      - env
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      env:
                                        type: string
                                      file:
                                        type: string
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 253
                                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                            type: string
                                          name:
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        type: string
                                    type: object
                                  scope:
                                    description: The scopes to ask for, separated by spaces.
                                    type: string
                                  tls:
                                    description: Certificates for the token endpoint.
                                    properties:
                                      ca:
                                        description: PEM certificates to trust, in place of the system's.
                                        oneOf:
                                        - required:
                                          - value
                                        - required:
                                          - secretKeyRef
                                        - required:
                                          - configMapKeyRef
                                        - required:
                                          - file
                                        - required:
                                          - env
                                        properties:
                                          configMapKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          env:
                                            type: string
                                          file:
                                            type: string
                                          secretKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          value:
                                            type: string
                                        type: object
                                      certificate:
                                        description: The client's PEM certificate chain, for mutual TLS.
                                        oneOf:
                                        - required:
                                          - value
                                        - required:
                                          - secretKeyRef
                                        - required:
                                          - configMapKeyRef
                                        - required:
                                          - file
                                        - required:
                                          - env
                                        properties:
                                          configMapKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          env:
                                            type: string
                                          file:
                                            type: string
                                          secretKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          value:
                                            type: string
                                        type: object
                                      key:
                                        description: The client's PEM private key, not encrypted.
                                        oneOf:
                                        - required:
                                          - value
                                        - required:
                                          - secretKeyRef
                                        - required:
                                          - configMapKeyRef
                                        - required:
                                          - file
                                        - required:
                                          - env
                                        properties:
                                          configMapKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          env:
                                            type: string
                                          file:
                                            type: string
                                          secretKeyRef:
                                            properties:
                                              key:
                                                maxLength: 253
                                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                                type: string
                                              name:
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                            required:
                                            - key
                                            - name
                                            type: object
                                          value:
                                            type: string
                                        type: object
                                    type: object
                                  url:
                                    description: The token endpoint.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - clientId
                                - clientSecret
                                - url
                                type: object
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - mechanism
                            type: object
                          tls:
                            description: |-
                              Turns TLS on; `{}` trusts the system's authorities. Certificates and host names are always
                              verified.
                            properties:
                              ca:
                                description: PEM certificates to trust, in place of the system's.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              certificate:
                                description: The client's PEM certificate chain, for mutual TLS.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              key:
                                description: The client's PEM private key, not encrypted.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            type: object
                        required:
                        - bootstrapServers
                        type: object
                      exactlyOnce:
                        description: |-
                          Commits outputs, dead letters and the source's offsets in one transaction, so that a
                          read-committed consumer sees each record once. Needs one cluster.
                        type: boolean
                      properties:
                        additionalProperties:
                          description: >-
                            IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                            YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                            This allows you to have, for example, a JSON field that can accept a name or number.
                          x-kubernetes-int-or-string: true
                        description: |-
                          The producer's settings, by librdkafka's names, from an allowlist. It is idempotent, waits
                          for all replicas and compresses with lz4 unless they say otherwise.
                        maxProperties: 32
                        type: object
                      topic:
                        description: |-
                          The topic. It may hold `{topic}`, `{key}`, `{date:%Y.%m.%d}` and `{field:path}`. Unless set,
                          it has the name of the record's own topic.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    type: object
                  solr:
                    description: Indexes documents in Solr. Nested fields get dotted names.
                    properties:
                      auth:
                        description: How to sign in. Exactly one member.
                        oneOf:
                        - required:
                          - basic
                        - required:
                          - apiKey
                        - required:
                          - bearer
                        - required:
                          - aws
                        properties:
                          apiKey:
                            description: An Elasticsearch API key, in its `encoded` form.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          aws:
                            description: AWS Signature Version 4.
                            properties:
                              accessKeyId:
                                description: An access key. Without one, the pod's own AWS identity is used.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              region:
                                description: The region to sign for, such as `eu-west-1`.
                                pattern: ^[a-z0-9-]+$
                                type: string
                              secretAccessKey:
                                description: The access key's secret.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              service:
                                default: es
                                description: "`es` for an OpenSearch Service domain, `aoss` for a serverless collection."
                                enum:
                                - es
                                - aoss
                                type: string
                              sessionToken:
                                description: The session token of a temporary key.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - region
                            type: object
                          basic:
                            description: A user and password.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          bearer:
                            description: A bearer token.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      collection:
                        description: |-
                          The collection, alias or core. It may hold `{topic}`, `{date:%Y.%m.%d}` (the record's
                          timestamp, in UTC) and `{field:path}`.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      commitWithin:
                        description: |-
                          Asks Solr to show each write to searches within this time, such as `5s`. Unless it is set,
                          the collection's own commit settings decide.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      compression:
                        default: none
                        description: How request bodies are compressed.
                        enum:
                        - none
                        - gzip
                        type: string
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers to add to every request.
                        type: object
                      onTombstone:
                        description: |-
                          What a record with no value does: `delete`, the default with ids from keys, or `ignore`,
                          which counts it as dropped.
                        enum:
                        - delete
                        - ignore
                        type: string
                      proxy:
                        description: An HTTP proxy to go through. Proxy settings in the environment are not read.
                        properties:
                          basic:
                            description: The user and password that the proxy asks for.
                            properties:
                              password:
                                description: The user's password.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              username:
                                description: The user's name.
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                            required:
                            - password
                            - username
                            type: object
                          url:
                            description: The proxy's URL.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - url
                        type: object
                      secretHeaders:
                        additionalProperties:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          - required:
                            - file
                          - required:
                            - env
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            env:
                              type: string
                            file:
                              type: string
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              type: string
                          type: object
                        description: Headers whose values are credentials.
                        type: object
                      timeout:
                        description: How long to wait for a reply before trying again. `30s` unless set.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      tls:
                        description: Certificates for `https`. Certificates and host names are always verified.
                        properties:
                          ca:
                            description: PEM certificates to trust, in place of the system's.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          certificate:
                            description: The client's PEM certificate chain, for mutual TLS.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          key:
                            description: The client's PEM private key, not encrypted.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                        type: object
                      uniqueKey:
                        description: |-
                          The field that takes the document's id. Unless it is set, each collection's schema is
                          asked, which takes the permission `schema-read`.
                        maxLength: 128
                        pattern: ^[A-Za-z_][-A-Za-z0-9_.]*$
                        type: string
                      url:
                        description: |-
                          The server's URL. Separate several nodes with commas: they share the requests, and one
                          that fails is passed over.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - collection
                    - url
                    type: object
                type: object
              source:
                description: Where records come from. Exactly one member.
                oneOf:
                - required:
                  - kafka
                - required:
                  - connectPlugin
                properties:
                  connectPlugin:
                    description: Runs a Kafka Connect source plugin, with or without Kafka.
                    properties:
                      artifacts:
                        description: >-
                          Where the plugin's classes are, and those of any driver, transform or converter
                          that it needs.
                        items:
                          properties:
                            image:
                              description: |-
                                An image that holds the plugin, from those that the operator allows. It is mounted as an
                                image volume, which the cluster must support.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            path:
                              description: |-
                                A JAR, a ZIP, a tarball or a folder. In a pod it lies on one of `pod.volumes` or in the
                                pod's image. With `image`, it is a place in that image.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            sha256:
                              description: The SHA-256 of what `url` serves, as 64 hexadecimal digits in lower case.
                              maxLength: 64
                              pattern: ^[0-9a-f]{64}$
                              type: string
                            url:
                              description: "In place of `path`: a JAR, a ZIP or a tarball to download."
                              maxLength: 4096
                              minLength: 1
                              type: string
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                      callTimeout:
                        description: |-
                          How long one call into the plugin may take before the plugin counts as hung, and is
                          restarted. `5m` unless set.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      class:
                        description: The full name of the plugin's `SourceConnector` class.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      config:
                        additionalProperties:
                          description: >-
                            IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                            YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                            This allows you to have, for example, a JSON field that can accept a name or number.
                          x-kubernetes-int-or-string: true
                        description: |-
                          The plugin's settings, with its `transforms`, `predicates` and converters. `name` keys the
                          offsets: `<namespace>.<name>` unless set, and `<name>` outside Kubernetes.
                        type: object
                      offsetStore:
                        description: Where the plugin's offsets are kept. Exactly one member; `volume` unless set.
                        oneOf:
                        - required:
                          - file
                        - required:
                          - topic
                        - required:
                          - volume
                        properties:
                          file:
                            description: A JSON file. In a pod it lies on a writable claim among `pod.volumes`.
                            type: string
                          topic:
                            description: |-
                              A compacted topic in Kafka Connect's format, such as a Connect cluster's own. It is made if it
                              is missing.
                            maxLength: 249
                            pattern: ^[a-zA-Z0-9._-]+$
                            type: string
                          volume:
                            description: >-
                              A file on the claim `<name>-offsets`, which the operator makes and never
                              deletes.
                            properties:
                              size:
                                description: The size of a new claim. `1Gi` unless set.
                                x-kubernetes-int-or-string: true
                              storageClassName:
                                description: The storage class of a new claim. The cluster's default unless set.
                                maxLength: 253
                                type: string
                            type: object
                        type: object
                      secretConfig:
                        additionalProperties:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          - required:
                            - file
                          - required:
                            - env
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            env:
                              type: string
                            file:
                              type: string
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              type: string
                          type: object
                        description: The settings whose values are credentials. The plugin restarts when one changes.
                        type: object
                      tasksMax:
                        default: 1
                        description: The most tasks to run, over all pods. The plugin may ask for fewer.
                        format: int32
                        maximum: 1000.0
                        minimum: 1.0
                        type: integer
                    required:
                    - artifacts
                    - class
                    type: object
                  kafka:
                    description: >-
                      Reads topics as a consumer group. Records of aborted transactions are never
                      read.
                    properties:
                      custom:
                        description: The format that `custom` stands for in `keyFormat` and `valueFormat`.
                        properties:
                          config:
                            description: Its settings.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: The name that the runner in `pod.image` registers it under.
                            maxLength: 128
                            minLength: 1
                            type: string
                          secretConfig:
                            additionalProperties:
                              oneOf:
                              - required:
                                - value
                              - required:
                                - secretKeyRef
                              - required:
                                - configMapKeyRef
                              - required:
                                - file
                              - required:
                                - env
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                env:
                                  type: string
                                file:
                                  type: string
                                secretKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  type: string
                              type: object
                            description: Its settings whose values are credentials.
                            type: object
                        required:
                        - name
                        type: object
                      dates:
                        description: |-
                          How `avro`, `connectJson` and `jsonSchema` values give dates and times: as `iso8601` text,
                          the default, or as the `numbers` that the record holds, like Kafka Connect.
                        enum:
                        - iso8601
                        - numbers
                        type: string
                      groupId:
                        description: |-
                          The consumer group, which holds the offsets. `<namespace>.<name>` unless set, and `<name>`
                          outside Kubernetes.
                        maxLength: 1024
                        pattern: ^[^\x00-\x1f]+$
                        type: string
                      keyFormat:
                        default: string
                        description: |-
                          How a key becomes an id: `string` as it is, `bytes` in URL-safe Base64. In the other formats, a
                          scalar or a struct of one gives its text, and any other key its JSON with sorted names.
                        enum:
                        - json
                        - string
                        - bytes
                        - connectJson
                        - avro
                        - protobuf
                        - jsonSchema
                        - custom
                        type: string
                      keySchema:
                        description: The keys' schema, in place of the registry's.
                        properties:
                          definition:
                            description: >-
                              The text of the `.avsc`, `.proto` or JSON Schema file that every record was
                              written with.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          framing:
                            default: none
                            description: |-
                              With `none`, a record is the data alone. With `confluent`, it starts with a schema id, which
                              is passed over.
                            enum:
                            - none
                            - confluent
                            type: string
                          message:
                            description: >-
                              The name of the Protobuf message that unframed records are. The file's first
                              unless set.
                            maxLength: 1024
                            type: string
                          references:
                            description: The files whose types it uses, each before those that use it.
                            items:
                              oneOf:
                              - required:
                                - value
                              - required:
                                - secretKeyRef
                              - required:
                                - configMapKeyRef
                              - required:
                                - file
                              - required:
                                - env
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                env:
                                  type: string
                                file:
                                  type: string
                                secretKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  type: string
                              type: object
                            maxItems: 100
                            type: array
                        required:
                        - definition
                        type: object
                      redrive:
                        description: |-
                          For topics of dead letters: ids and index names come from each record's first origin, so
                          that it lands where it would have. Not for ids from keys or fields.
                        type: boolean
                      startFrom:
                        default: earliest
                        description: |-
                          Where a group that Kafka does not know starts. A topic or partition added later starts at its
                          beginning.
                        enum:
                        - earliest
                        - latest
                        type: string
                      topicPattern:
                        description: |-
                          In place of `topics`: a regular expression that must match a topic's whole name. Topics
                          made later join in. The dead-letter topic and Kafka's own topics never match.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      topics:
                        description: The topics to read, by name. For a wildcard, use `topicPattern`.
                        items:
                          maxLength: 249
                          pattern: ^[a-zA-Z0-9._-]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        type: array
                      valueFormat:
                        default: json
                        description: |-
                          How a value becomes a document: `json` as it is, `string` as `{"message": text}`, `bytes`
                          as `{"data": Base64}`, `connectJson` as its payload. `avro`, `protobuf` and `jsonSchema` are read
                          with a schema.
                        enum:
                        - json
                        - string
                        - bytes
                        - connectJson
                        - avro
                        - protobuf
                        - jsonSchema
                        - custom
                        type: string
                      valueSchema:
                        description: The values' schema, in place of the registry's.
                        properties:
                          definition:
                            description: >-
                              The text of the `.avsc`, `.proto` or JSON Schema file that every record was
                              written with.
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          framing:
                            default: none
                            description: |-
                              With `none`, a record is the data alone. With `confluent`, it starts with a schema id, which
                              is passed over.
                            enum:
                            - none
                            - confluent
                            type: string
                          message:
                            description: >-
                              The name of the Protobuf message that unframed records are. The file's first
                              unless set.
                            maxLength: 1024
                            type: string
                          references:
                            description: The files whose types it uses, each before those that use it.
                            items:
                              oneOf:
                              - required:
                                - value
                              - required:
                                - secretKeyRef
                              - required:
                                - configMapKeyRef
                              - required:
                                - file
                              - required:
                                - env
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                env:
                                  type: string
                                file:
                                  type: string
                                secretKeyRef:
                                  properties:
                                    key:
                                      maxLength: 253
                                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                      type: string
                                    name:
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  type: string
                              type: object
                            maxItems: 100
                            type: array
                        required:
                        - definition
                        type: object
                    type: object
                type: object
              state:
                default: Running
                description: |-
                  `Running` delivers. `Paused` keeps the group's offsets alive and measures lag, but reads
                  nothing. `Stopped` leaves no pod.
                enum:
                - Running
                - Paused
                - Stopped
                type: string
              steps:
                description: |-
                  What is done to each record, in order. A step has exactly one member besides `when`. A path
                  is a field such as `order.id`, or `$key`, `$headers.NAME`, `$topic`, `$partition`, `$offset`,
                  `$timestamp`, `$route` or `$value`.
                items:
                  oneOf:
                  - required:
                    - rename
                  - required:
                    - copy
                  - required:
                    - set
                  - required:
                    - compose
                  - required:
                    - remove
                  - required:
                    - keep
                  - required:
                    - drop
                  - required:
                    - flatten
                  - required:
                    - cast
                  - required:
                    - mask
                  - required:
                    - trim
                  - required:
                    - split
                  - required:
                    - replace
                  - required:
                    - extract
                  - required:
                    - parseJson
                  - required:
                    - date
                  - required:
                    - route
                  - required:
                    - delete
                  - required:
                    - debezium
                  - required:
                    - chunk
                  - required:
                    - jq
                  - required:
                    - fetch
                  - required:
                    - parse
                  - required:
                    - custom
                  properties:
                    cast:
                      additionalProperties:
                        enum:
                        - string
                        - integer
                        - number
                        - boolean
                        type: string
                      description: "Gives each path a type: `string`, `integer`, `number` or `boolean`."
                      type: object
                    chunk:
                      description: Makes a document of each piece of a long text.
                      properties:
                        by:
                          description: The largest unit that is kept whole if it fits. `paragraph` unless set.
                          enum:
                          - character
                          - word
                          - sentence
                          - paragraph
                          type: string
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        keepParent:
                          description: Also writes the whole record, before its chunks.
                          type: boolean
                        overlap:
                          description: >-
                            The most characters that a chunk repeats from the one before. Up to half of
                            `size`.
                          format: int32
                          minimum: 0.0
                          type: integer
                        size:
                          description: The most characters in a chunk.
                          format: int32
                          minimum: 1.0
                          type: integer
                        to:
                          description: The path of the result. `field` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - field
                      - size
                      type: object
                    compose:
                      additionalProperties:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      description: >-
                        Gives each path a text, with `{field:path}`, `{key}`, `{topic}` and `{date:%Y}`
                        filled in.
                      type: object
                    copy:
                      additionalProperties:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      description: "Copies each path to another, all at once: `{from: to}`."
                      type: object
                    custom:
                      description: A step of the runner in `pod.image`.
                      properties:
                        config:
                          description: Its settings.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: The name that the runner in `pod.image` registers it under.
                          maxLength: 128
                          minLength: 1
                          type: string
                        secretConfig:
                          additionalProperties:
                            oneOf:
                            - required:
                              - value
                            - required:
                              - secretKeyRef
                            - required:
                              - configMapKeyRef
                            - required:
                              - file
                            - required:
                              - env
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              env:
                                type: string
                              file:
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                    type: string
                                  name:
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                type: string
                            type: object
                          description: Its settings whose values are credentials.
                          type: object
                      required:
                      - name
                      type: object
                    date:
                      description: Reads a date, and writes it in another format.
                      properties:
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        format:
                          description: The format to write. `iso8601`, in UTC, unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        from:
                          description: |-
                            The formats to try, in order: `iso8601`, `unixDays`, `unixSeconds`, `unixMillis`,
                            `unixMicros`, `unixNanos` or `strftime`'s. `iso8601` and `unixMillis` unless set.
                          items:
                            maxLength: 4096
                            minLength: 1
                            type: string
                          type: array
                        timeZone:
                          description: >-
                            The zone of a date that has no offset, and of a `strftime` result. UTC unless
                            set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        to:
                          description: The path of the result. `field` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - field
                      type: object
                    debezium:
                      description: Turns a Debezium change event into its row, or into a delete.
                      properties:
                        ignoreDeletes:
                          description: Drops the events of deleted rows.
                          type: boolean
                      type: object
                    delete:
                      description: Deletes the document that has the record's id, in place of writing it.
                      type: object
                    drop:
                      description: Drops the record.
                      type: object
                    extract:
                      description: Makes a field of each named group in the first match of a regular expression.
                      properties:
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        pattern:
                          description: The regular expression, with groups such as `(?<status>\d+)`.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        to:
                          description: "In place of named groups: the path that gets the first group, or else the whole match."
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - field
                      - pattern
                      type: object
                    fetch:
                      description: Reads the file that the record names, for the `parse` step that follows.
                      properties:
                        basePath:
                          description: The folder that holds the files. In a pod it lies on one of `pod.volumes`.
                          type: string
                        field:
                          description: The path that holds the file's name. `$key` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        fileSystemMetadata:
                          description: >-
                            Adds `fs:created`, `fs:modified` and `fs:accessed`, as far as the store knows
                            them.
                          type: boolean
                        s3:
                          description: "In place of `basePath`: S3, or storage that speaks its API."
                          properties:
                            auth:
                              description: How to sign in. Unless set, requests are anonymous.
                              properties:
                                aws:
                                  description: AWS Signature Version 4.
                                  properties:
                                    accessKeyId:
                                      description: An access key. Without one, the pod's own AWS identity is used.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    region:
                                      description: The region to sign for, such as `eu-west-1`.
                                      pattern: ^[a-z0-9-]+$
                                      type: string
                                    secretAccessKey:
                                      description: The access key's secret.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    sessionToken:
                                      description: The session token of a temporary key.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                  required:
                                  - region
                                  type: object
                              required:
                              - aws
                              type: object
                            proxy:
                              description: An HTTP proxy to go through.
                              properties:
                                basic:
                                  description: The user and password that the proxy asks for.
                                  properties:
                                    password:
                                      description: The user's password.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    username:
                                      description: The user's name.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                  required:
                                  - password
                                  - username
                                  type: object
                                url:
                                  description: The proxy's URL.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                              required:
                              - url
                              type: object
                            tls:
                              description: Certificates for `https`. Certificates and host names are always verified.
                              properties:
                                ca:
                                  description: PEM certificates to trust, in place of the system's.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                                certificate:
                                  description: The client's PEM certificate chain, for mutual TLS.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                                key:
                                  description: The client's PEM private key, not encrypted.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                              type: object
                            url:
                              description: |-
                                The bucket's URL, with any folder in it: `https://BUCKET.s3.REGION.amazonaws.com/FOLDER` or
                                `http://HOST:PORT/BUCKET/FOLDER`.
                              maxLength: 4096
                              minLength: 1
                              type: string
                          required:
                          - url
                          type: object
                      type: object
                    flatten:
                      description: Lifts the fields of nested objects to the top, under joined names.
                      properties:
                        separator:
                          description: What joins the names. A dot unless set.
                          maxLength: 16
                          type: string
                      type: object
                    jq:
                      description: |-
                        A jq filter. No output drops the record, and several make several documents. It sees `$key`,
                        `$headers`, `$topic`, `$partition`, `$offset` and `$timestamp`.
                      maxLength: 16384
                      minLength: 1
                      type: string
                    keep:
                      description: Removes every field but these.
                      items:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      type: array
                    mask:
                      description: Hides the contents of fields.
                      properties:
                        fields:
                          description: The paths to hide.
                          items:
                            maxLength: 4096
                            minLength: 1
                            type: string
                          type: array
                        with:
                          description: >-
                            What takes their place. Unless set, `""`, `0`, `false`, `[]` or `{}`, by their
                            type.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - fields
                      type: object
                    parse:
                      description: >-
                        Makes a record of the text and metadata of the fetched file, or else of the
                        record's value.
                      properties:
                        maxDepth:
                          description: How deep documents may be embedded in each other. 16 unless set.
                          format: uint32
                          maximum: 100.0
                          minimum: 1.0
                          type: integer
                        maxExpansion:
                          description: How much one file may unpack to, over all its levels. `1Gi` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxFileSize:
                          description: The largest file. `100Mi` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxMemory:
                          description: >-
                            The memory of each worker. Unless set, the workers share half of the memory
                            limit.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        mode:
                          description: |-
                            `rmeta` (the default) makes a record of the file and of each document in it. `concatenate`
                            makes one, with all their text.
                          enum:
                          - rmeta
                          - concatenate
                          type: string
                        onParseException:
                          description: |-
                            For a damaged or encrypted file: `emit` (the default) delivers what was read, with the reason.
                            `skip` drops the record.
                          enum:
                          - emit
                          - skip
                          type: string
                        throwOnWriteLimitReached:
                          description: >-
                            Whether parsing ends at `writeLimit`, as it does unless set. If not, it goes on
                            for metadata.
                          type: boolean
                        tika:
                          description: |-
                            A Tika server, for the types that Weirgate does not read itself. Its `timeout` is this step's
                            unless set.
                          properties:
                            auth:
                              description: How to sign in. Exactly one member.
                              oneOf:
                              - required:
                                - basic
                              - required:
                                - apiKey
                              - required:
                                - bearer
                              - required:
                                - aws
                              properties:
                                apiKey:
                                  description: An Elasticsearch API key, in its `encoded` form.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                                aws:
                                  description: AWS Signature Version 4.
                                  properties:
                                    accessKeyId:
                                      description: An access key. Without one, the pod's own AWS identity is used.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    region:
                                      description: The region to sign for, such as `eu-west-1`.
                                      pattern: ^[a-z0-9-]+$
                                      type: string
                                    secretAccessKey:
                                      description: The access key's secret.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    service:
                                      default: es
                                      description: "`es` for an OpenSearch Service domain, `aoss` for a serverless collection."
                                      enum:
                                      - es
                                      - aoss
                                      type: string
                                    sessionToken:
                                      description: The session token of a temporary key.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                  required:
                                  - region
                                  type: object
                                basic:
                                  description: A user and password.
                                  properties:
                                    password:
                                      description: The user's password.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    username:
                                      description: The user's name.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                  required:
                                  - password
                                  - username
                                  type: object
                                bearer:
                                  description: A bearer token.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                              type: object
                            compression:
                              default: none
                              description: How request bodies are compressed.
                              enum:
                              - none
                              - gzip
                              type: string
                            headers:
                              additionalProperties:
                                type: string
                              description: Headers to add to every request.
                              type: object
                            proxy:
                              description: An HTTP proxy to go through. Proxy settings in the environment are not read.
                              properties:
                                basic:
                                  description: The user and password that the proxy asks for.
                                  properties:
                                    password:
                                      description: The user's password.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                    username:
                                      description: The user's name.
                                      oneOf:
                                      - required:
                                        - value
                                      - required:
                                        - secretKeyRef
                                      - required:
                                        - configMapKeyRef
                                      - required:
                                        - file
                                      - required:
                                        - env
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        env:
                                          type: string
                                        file:
                                          type: string
                                        secretKeyRef:
                                          properties:
                                            key:
                                              maxLength: 253
                                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                              type: string
                                            name:
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          type: string
                                      type: object
                                  required:
                                  - password
                                  - username
                                  type: object
                                url:
                                  description: The proxy's URL.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                              required:
                              - url
                              type: object
                            secretHeaders:
                              additionalProperties:
                                oneOf:
                                - required:
                                  - value
                                - required:
                                  - secretKeyRef
                                - required:
                                  - configMapKeyRef
                                - required:
                                  - file
                                - required:
                                  - env
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  env:
                                    type: string
                                  file:
                                    type: string
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    type: string
                                type: object
                              description: Headers whose values are credentials.
                              type: object
                            timeout:
                              description: How long to wait for a reply before trying again. `30s` unless set.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            tls:
                              description: Certificates for `https`. Certificates and host names are always verified.
                              properties:
                                ca:
                                  description: PEM certificates to trust, in place of the system's.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                                certificate:
                                  description: The client's PEM certificate chain, for mutual TLS.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                                key:
                                  description: The client's PEM private key, not encrypted.
                                  oneOf:
                                  - required:
                                    - value
                                  - required:
                                    - secretKeyRef
                                  - required:
                                    - configMapKeyRef
                                  - required:
                                    - file
                                  - required:
                                    - env
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    env:
                                      type: string
                                    file:
                                      type: string
                                    secretKeyRef:
                                      properties:
                                        key:
                                          maxLength: 253
                                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                          type: string
                                        name:
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      type: string
                                  type: object
                              type: object
                            url:
                              description: |-
                                The server's URL. Separate several nodes with commas: they share the requests, and one
                                that fails is passed over.
                              maxLength: 4096
                              minLength: 1
                              type: string
                          required:
                          - url
                          type: object
                        timeout:
                          description: The longest that one file may take. `10m` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        workers:
                          description: >-
                            How many files each pod parses at once, each in a process of its own. 4 unless
                            set.
                          format: uint32
                          maximum: 64.0
                          minimum: 1.0
                          type: integer
                        writeLimit:
                          description: |-
                            How many characters of text a file and its embedded documents may have together. -1, the
                            default, is no limit.
                          format: int64
                          minimum: -1.0
                          type: integer
                      type: object
                    parseJson:
                      description: Turns text that holds JSON into that JSON.
                      properties:
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        to:
                          description: The path of the result. `field` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - field
                      type: object
                    remove:
                      description: Removes these paths.
                      items:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      type: array
                    rename:
                      additionalProperties:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      description: "Moves each path to another, all at once: `{from: to}`."
                      type: object
                    replace:
                      description: Replaces each match of a regular expression.
                      properties:
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        pattern:
                          description: The regular expression.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        to:
                          description: The path of the result. `field` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        with:
                          description: The new text. `${1}` and `${name}` are groups, and `$$` is a dollar.
                          maxLength: 4096
                          type: string
                      required:
                      - field
                      - pattern
                      - with
                      type: object
                    route:
                      description: Names the index, collection or topic, with the placeholders of `compose`.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    set:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: Gives each path a constant.
                      type: object
                    split:
                      description: Splits text into a list.
                      properties:
                        field:
                          description: The path to read.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        pattern:
                          description: "In place of `separator`: a regular expression."
                          maxLength: 4096
                          minLength: 1
                          type: string
                        separator:
                          description: The text between two items.
                          minLength: 1
                          type: string
                        to:
                          description: The path of the result. `field` unless set.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - field
                      type: object
                    trim:
                      description: Removes the white space around the text at these paths.
                      items:
                        maxLength: 4096
                        minLength: 1
                        type: string
                      type: array
                    when:
                      description: Runs the step only for records of which all that is set here holds.
                      properties:
                        all:
                          description: Conditions that must all hold. Each has the fields of `when`, apart from `all`.
                          items:
                            properties:
                              any:
                                items:
                                  properties:
                                    equals:
                                      x-kubernetes-preserve-unknown-fields: true
                                    exists:
                                      type: boolean
                                    field:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    header:
                                      type: string
                                    in:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      minItems: 1
                                      type: array
                                    matches:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    not:
                                      type: boolean
                                    tombstone:
                                      type: boolean
                                    topic:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  type: object
                                maxItems: 64
                                minItems: 1
                                type: array
                              equals:
                                x-kubernetes-preserve-unknown-fields: true
                              exists:
                                type: boolean
                              field:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              header:
                                type: string
                              in:
                                items:
                                  x-kubernetes-preserve-unknown-fields: true
                                minItems: 1
                                type: array
                              matches:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              not:
                                type: boolean
                              tombstone:
                                type: boolean
                              topic:
                                maxLength: 4096
                                minLength: 1
                                type: string
                            type: object
                          maxItems: 64
                          minItems: 1
                          type: array
                        any:
                          description: >-
                            Conditions of which one must hold. Each has the fields of `when`, apart from
                            `all` and `any`.
                          items:
                            properties:
                              equals:
                                x-kubernetes-preserve-unknown-fields: true
                              exists:
                                type: boolean
                              field:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              header:
                                type: string
                              in:
                                items:
                                  x-kubernetes-preserve-unknown-fields: true
                                minItems: 1
                                type: array
                              matches:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              not:
                                type: boolean
                              tombstone:
                                type: boolean
                              topic:
                                maxLength: 4096
                                minLength: 1
                                type: string
                            type: object
                          maxItems: 64
                          minItems: 1
                          type: array
                        equals:
                          description: Holds if the field, or an item of it, has this text, number or boolean.
                          x-kubernetes-preserve-unknown-fields: true
                        exists:
                          description: Holds if it is there, even as null, or with `false` if it is not.
                          type: boolean
                        field:
                          description: The path that `equals`, `in`, `matches` or `exists` looks at.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        header:
                          description: "In place of `field`: the name of a header."
                          type: string
                        in:
                          description: Holds if it equals one of these.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          minItems: 1
                          type: array
                        matches:
                          description: Holds if this regular expression is found in it.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        not:
                          description: Turns the condition round.
                          type: boolean
                        tombstone:
                          description: Holds if the record has no value, or with `false` if it has one.
                          type: boolean
                        topic:
                          description: Holds if this regular expression matches the whole name of the record's topic.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      type: object
                  type: object
                maxItems: 256
                type: array
              until:
                description: "Makes the run finite: it ends when the first of these is met."
                properties:
                  caughtUp:
                    description: Ends once every record that was in the topics at the start is settled.
                    type: boolean
                  idle:
                    description: |-
                      Ends when no record has come for this long, such as `5s`, counted from the moment that
                      partitions are assigned.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  maxRecords:
                    description: Ends after exactly this many records. Needs one replica.
                    format: int64
                    minimum: 1.0
                    type: integer
                  revision:
                    description: Change it to have a complete run go again, from where it ended.
                    format: int64
                    type: integer
                  timestamp:
                    description: Ends each partition before its first record at or after this time.
                    format: date-time
                    type: string
                type: object
            required:
            - sink
            - source
            type: object
            x-kubernetes-validations:
            - fieldPath: .kafka
              message: source.kafka needs a cluster; set kafka.bootstrapServers
              rule: has(self.kafka) || !has(self.source.kafka)
            - fieldPath: .kafka.properties
              message: "only these properties may be set: broker.address.family, client.dns.lookup, client.id, client.rack, connections.max.idle.ms, fetch.max.bytes, fetch.min.bytes, fetch.wait.max.ms, heartbeat.interval.ms, max.partition.fetch.bytes, max.poll.interval.ms, reconnect.backoff.max.ms, reconnect.backoff.ms, session.timeout.ms, socket.connection.setup.timeout.ms, socket.receive.buffer.bytes, socket.send.buffer.bytes, socket.timeout.ms, ssl.cipher.suites, topic.metadata.refresh.interval.ms"
              rule: "!has(self.kafka) || [self.kafka].all(k, !has(k.properties) || self.kafka.properties.all(name, name in [\"broker.address.family\", \"client.dns.lookup\", \"client.id\", \"client.rack\", \"connections.max.idle.ms\", \"fetch.max.bytes\", \"fetch.min.bytes\", \"fetch.wait.max.ms\", \"heartbeat.interval.ms\", \"max.partition.fetch.bytes\", \"max.poll.interval.ms\", \"reconnect.backoff.max.ms\", \"reconnect.backoff.ms\", \"session.timeout.ms\", \"socket.connection.setup.timeout.ms\", \"socket.receive.buffer.bytes\", \"socket.send.buffer.bytes\", \"socket.timeout.ms\", \"ssl.cipher.suites\", \"topic.metadata.refresh.interval.ms\"]))"
            - fieldPath: .kafka.sasl
              message: >-
                PLAIN and SCRAM take username and password, OAUTHBEARER takes oauth,
                AWS_MSK_IAM takes aws, and none takes another's fields
              rule: "!has(self.kafka) || [self.kafka].all(k, !has(k.sasl) || [k.sasl].all(s, has(s.oauth) == (s.mechanism == 'OAUTHBEARER') && has(s.aws) == (s.mechanism == 'AWS_MSK_IAM') && has(s.username) == !(has(s.oauth) || has(s.aws)) && has(s.password) == has(s.username)))"
            - fieldPath: .kafka.sasl.mechanism
              message: "MSK takes IAM only over TLS; add kafka.tls: {}"
              rule: "!has(self.kafka) || [self.kafka].all(k, !has(k.sasl) || !has(k.sasl.aws) || has(k.tls))"
            - fieldPath: .sink.kafka.cluster.properties
              message: "only these properties may be set: broker.address.family, client.dns.lookup, client.id, client.rack, connections.max.idle.ms, fetch.max.bytes, fetch.min.bytes, fetch.wait.max.ms, heartbeat.interval.ms, max.partition.fetch.bytes, max.poll.interval.ms, reconnect.backoff.max.ms, reconnect.backoff.ms, session.timeout.ms, socket.connection.setup.timeout.ms, socket.receive.buffer.bytes, socket.send.buffer.bytes, socket.timeout.ms, ssl.cipher.suites, topic.metadata.refresh.interval.ms"
              rule: "!has(self.sink.kafka) || !has(self.sink.kafka.cluster) || [self.sink.kafka.cluster].all(k, !has(k.properties) || self.sink.kafka.cluster.properties.all(name, name in [\"broker.address.family\", \"client.dns.lookup\", \"client.id\", \"client.rack\", \"connections.max.idle.ms\", \"fetch.max.bytes\", \"fetch.min.bytes\", \"fetch.wait.max.ms\", \"heartbeat.interval.ms\", \"max.partition.fetch.bytes\", \"max.poll.interval.ms\", \"reconnect.backoff.max.ms\", \"reconnect.backoff.ms\", \"session.timeout.ms\", \"socket.connection.setup.timeout.ms\", \"socket.receive.buffer.bytes\", \"socket.send.buffer.bytes\", \"socket.timeout.ms\", \"ssl.cipher.suites\", \"topic.metadata.refresh.interval.ms\"]))"
            - fieldPath: .sink.kafka.cluster.sasl
              message: >-
                PLAIN and SCRAM take username and password, OAUTHBEARER takes oauth,
                AWS_MSK_IAM takes aws, and none takes another's fields
              rule: "!has(self.sink.kafka) || !has(self.sink.kafka.cluster) || [self.sink.kafka.cluster].all(k, !has(k.sasl) || [k.sasl].all(s, has(s.oauth) == (s.mechanism == 'OAUTHBEARER') && has(s.aws) == (s.mechanism == 'AWS_MSK_IAM') && has(s.username) == !(has(s.oauth) || has(s.aws)) && has(s.password) == has(s.username)))"
            - fieldPath: .sink.kafka.cluster.sasl.mechanism
              message: "MSK takes IAM only over TLS; add sink.kafka.cluster.tls: {}"
              rule: "!has(self.sink.kafka) || !has(self.sink.kafka.cluster) || [self.sink.kafka.cluster].all(k, !has(k.sasl) || !has(k.sasl.aws) || has(k.tls))"
            - fieldPath: .source.kafka
              message: set exactly one of topics and topicPattern
              rule: "!has(self.source.kafka) || has(self.source.kafka.topics) != has(self.source.kafka.topicPattern)"
            - fieldPath: .source.kafka.redrive
              message: >-
                a dead letter would overwrite the later records of its id; with ids from keys
                or fields, use replay on the first connector
              rule: "!has(self.source.kafka) || !has(self.source.kafka.redrive) || !self.source.kafka.redrive || !(self.id.from in ['key', 'field'])"
            - fieldPath: .replay
              message: set exactly one of timestamp, position, offsets and sourceOffsets
              rule: "!has(self.replay) || [has(self.replay.timestamp), has(self.replay.position), has(self.replay.offsets), has(self.replay.sourceOffsets)].exists_one(set, set)"
            - fieldPath: .schemaRegistry
              message: >-
                avro, protobuf and jsonSchema need a registry unless keySchema or valueSchema
                gives the schema, and nothing else uses one; check keyFormat and valueFormat
              rule: >-
                has(self.schemaRegistry) == (has(self.source.kafka) &&
                (self.source.kafka.keyFormat in ['avro', 'protobuf', 'jsonSchema'] && !has(self.source.kafka.keySchema)
                || self.source.kafka.valueFormat in ['avro', 'protobuf', 'jsonSchema'] &&
                !has(self.source.kafka.valueSchema)))
            - fieldPath: .source.kafka.custom
              message: "custom goes together with keyFormat or valueFormat: custom; set both or neither"
              rule: "!has(self.source.kafka) || [self.source.kafka].all(s, has(s.custom) == ('custom' in [s.keyFormat, s.valueFormat]))"
            - fieldPath: .source.kafka.keySchema
              message: only avro, protobuf and jsonSchema take a schema; set keyFormat
              rule: "!has(self.source.kafka) || !has(self.source.kafka.keySchema) || self.source.kafka.keyFormat in ['avro', 'protobuf', 'jsonSchema']"
            - fieldPath: .source.kafka.valueSchema
              message: only avro, protobuf and jsonSchema take a schema; set valueFormat
              rule: "!has(self.source.kafka) || !has(self.source.kafka.valueSchema) || self.source.kafka.valueFormat in ['avro', 'protobuf', 'jsonSchema']"
            - fieldPath: .source.connectPlugin.artifacts
              message: give each artifact a path, an image, or a url together with its sha256
              rule: "!has(self.source.connectPlugin) || self.source.connectPlugin.artifacts.all(a, has(a.url) == has(a.sha256) && has(a.url) != (has(a.path) || has(a.image)))"
            - fieldPath: .kafka
              message: offsetStore.topic and dead letters need a cluster; set kafka.bootstrapServers
              rule: "!has(self.source.connectPlugin) || has(self.kafka) || !(has(self.source.connectPlugin.offsetStore) && has(self.source.connectPlugin.offsetStore.topic) || has(self.onRecordError.topic))"
            - fieldPath: .replicas
              message: "only Kafka can share a plugin's tasks and offsets among pods; set offsetStore.topic, or replicas: 1"
              rule: "!has(self.source.connectPlugin) || self.replicas <= 1 || has(self.source.connectPlugin.offsetStore) && has(self.source.connectPlugin.offsetStore.topic)"
            - fieldPath: .replay
              message: a plugin's offsets are its own, so it takes position or sourceOffsets
              rule: "!has(self.source.connectPlugin) || !has(self.replay) || !(has(self.replay.timestamp) || has(self.replay.offsets))"
            - fieldPath: .replay.sourceOffsets
              message: these are for source.connectPlugin; use offsets
              rule: >-
                has(self.source.connectPlugin) || !has(self.replay) ||
                !has(self.replay.sourceOffsets)
            - fieldPath: .id
              message: >-
                a plugin's records have no coordinates that are unique and survive a restart;
                set id.from to key, field or none
              rule: "!has(self.source.connectPlugin) || has(self.sink.file) || has(self.sink.kafka) || has(self.sink.http) || self.id.from in ['key', 'field', 'none']"
            - fieldPath: .onRecordError.records
              message: >-
                a plugin's records have no lasting offset to be named by; set
                onRecordError.action
              rule: "!has(self.source.connectPlugin) || !has(self.onRecordError.records) || size(self.onRecordError.records) == 0"
            - fieldPath: .until
              message: >-
                a plugin does not say where its data ends; use idle or maxRecords, with one
                replica
              rule: "!has(self.source.connectPlugin) || !has(self.until) || !(has(self.until.caughtUp) && self.until.caughtUp || has(self.until.timestamp) || self.replicas > 1)"
            - fieldPath: .id
              message: "from: field and field go together; set both or neither"
              rule: (self.id.from == 'field') == has(self.id.field)
            - fieldPath: .id.prefix
              message: "from: none makes no id to prefix; remove one of the two"
              rule: self.id.from != 'none' || !has(self.id.prefix)
            - fieldPath: .id
              message: the file sink writes no ids; remove id
              rule: "!has(self.sink.file) || (self.id.from in ['coordinates', 'none'] && !has(self.id.prefix))"
            - fieldPath: .sink.elasticsearch
              message: set exactly one of index and dataStream
              rule: "!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, has(es.index) != has(es.dataStream))"
            - fieldPath: .sink.elasticsearch.dataStream
              message: "a data stream only appends, so it would drop every record of an id but the first; use index, or id.from: coordinates or none"
              rule: "!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, !has(es.dataStream) || self.id.from in ['coordinates', 'none'])"
            - fieldPath: .sink.elasticsearch.writeMethod
              message: "upsert needs id.from: key or field"
              rule: "!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, es.writeMethod != 'upsert' || self.id.from in ['key', 'field'])"
            - fieldPath: .sink.elasticsearch.pipeline
              message: "servers differ in whether an upsert passes a pipeline; remove pipeline, or use writeMethod: index"
              rule: "!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, es.writeMethod != 'upsert' || !has(es.pipeline))"
            - fieldPath: .sink.elasticsearch.onTombstone
              message: "a tombstone has only its key, so delete needs id.from: key"
              rule: "!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, !has(es.onTombstone) || es.onTombstone != 'delete' || self.id.from == 'key')"
            - fieldPath: .sink.solr.onTombstone
              message: "Solr deletes by id, and a tombstone has only its key; set id.from: key"
              rule: "!has(self.sink.solr) || !has(self.sink.solr.onTombstone) || self.sink.solr.onTombstone != 'delete' || self.id.from == 'key'"
            - fieldPath: .id
              message: >-
                the http sink sends no ids, and uses those from a key or field only to keep
                their records in order; remove id.prefix and connectCoordinates
              rule: "!has(self.sink.http) || (self.id.from != 'connectCoordinates' && !has(self.id.prefix))"
            - fieldPath: .sink.http.badRecordStatuses
              message: >-
                only a status from 400 to 499 can blame a record, and none of [401, 403, 404,
                405, 407, 408, 429]
              rule: "!has(self.sink.http) || self.sink.http.badRecordStatuses.all(s, s >= 400 && s < 500 && !(s in [401, 403, 404, 405, 407, 408, 429]))"
            - fieldPath: .sink.kafka
              message: there is no cluster to write to; set kafka or sink.kafka.cluster
              rule: "!has(self.sink.kafka) || [self.sink.kafka].all(k, has(self.kafka) || has(k.cluster))"
            - fieldPath: .sink.kafka.exactlyOnce
              message: >-
                a transaction cannot span two clusters, and it must hold the offsets of
                source.kafka; remove sink.kafka.cluster, or exactlyOnce
              rule: "!has(self.sink.kafka) || [self.sink.kafka].all(k, !has(k.exactlyOnce) || !k.exactlyOnce || !has(k.cluster) && has(self.source.kafka))"
            - fieldPath: .id
              message: >-
                a Kafka record has a key and no id; remove id, and set the key in a step if it
                is to change
              rule: "!has(self.sink.kafka) || [self.sink.kafka].all(k, self.id.from in ['coordinates', 'none'] && !has(self.id.prefix))"
            - fieldPath: .onRecordError
              message: the deadLetter action and topic go together; set both or neither
              rule: >-
                has(self.onRecordError.topic) == (self.onRecordError.action == 'deadLetter' ||
                has(self.onRecordError.records) && self.onRecordError.records.exists(r, r.action
                == 'deadLetter'))
            - fieldPath: .onRecordError.topic
              message: >-
                the connector would read its own dead letters; name a topic that the source
                does not read
              rule: "!has(self.onRecordError.topic) || !has(self.source.kafka) || !has(self.source.kafka.topics) || !(self.onRecordError.topic in self.source.kafka.topics)"
            - fieldPath: .until
              message: "set at least one of caughtUp: true, maxRecords, idle and timestamp"
              rule: "!has(self.until) || [self.until].all(u, has(u.caughtUp) && u.caughtUp || has(u.maxRecords) || has(u.idle) || has(u.timestamp))"
            - fieldPath: .until.maxRecords
              message: "an exact count needs one reader; set replicas: 1"
              rule: "!has(self.until) || !has(self.until.maxRecords) || self.replicas <= 1"
          status:
            default:
              observedGeneration: -1
            description: Where the connector's data stands, and whether it moves.
            properties:
              columns:
                description: The figures as `kubectl get` prints them. Programs should read the other fields.
                properties:
                  behind:
                    description: The lag in time or, for a plugin, the age of its last record.
                    type: string
                  lag:
                    description: The lag in records.
                    type: string
                  pods:
                    description: Ready pods, out of those wanted.
                    type: string
                  rate:
                    description: Records per second.
                    type: string
                required:
                - behind
                - lag
                - pods
                - rate
                type: object
              conditions:
                description: "`Ready` says whether data moves, and if not, why. The others are present when they apply."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lag:
                description: How far the connector is behind. Absent until it has been measured.
                properties:
                  groupId:
                    description: The consumer group that was measured.
                    type: string
                  observedAt:
                    description: When it was measured. While nothing changes, this is renewed every five minutes.
                    format: date-time
                    type: string
                  partitions:
                    description: How many partitions the source has.
                    format: int32
                    type: integer
                  records:
                    description: The offsets between the group's commits and the partitions' ends.
                    format: int64
                    type: integer
                  seconds:
                    description: The age of the oldest undelivered record. 0 when caught up, absent when unknown.
                    format: double
                    type: number
                  stale:
                    description: >-
                      True when the lag cannot be measured now, so that the figures are the last ones
                      known.
                    type: boolean
                required:
                - groupId
                - observedAt
                - partitions
                - records
                - stale
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              partitions:
                description: >-
                  The offsets of each partition, or of the 32 furthest behind, as of
                  `lag.observedAt`.
                items:
                  properties:
                    committed:
                      description: >-
                        Every record below this offset is settled. Absent when the group has no offset
                        here.
                      format: int64
                      type: integer
                    end:
                      description: The offset that the next record will get.
                      format: int64
                      type: integer
                    lag:
                      description: The offsets that remain to be read.
                      format: int64
                      type: integer
                    partition:
                      description: The partition.
                      format: int32
                      type: integer
                    topic:
                      description: The topic.
                      type: string
                  required:
                  - end
                  - lag
                  - partition
                  - topic
                  type: object
                type: array
              plugin:
                description: >-
                  In place of `lag` and `partitions`, when the source is a plugin, which cannot
                  know its lag.
                properties:
                  lastRecordAt:
                    description: When the plugin last gave a record.
                    format: date-time
                    type: string
                  offsets:
                    description: Their offsets, or those of the first 32.
                    items:
                      properties:
                        offset:
                          description: Its stored offset, as JSON.
                          type: string
                        partition:
                          description: The source partition, as JSON.
                          type: string
                      required:
                      - offset
                      - partition
                      type: object
                    type: array
                  partitions:
                    description: How many source partitions have a stored offset.
                    format: int32
                    type: integer
                  replayRevision:
                    description: The last `replay.revision` that was applied.
                    format: int64
                    type: integer
                  stale:
                    description: >-
                      True when no pod can read the offsets now, so that these are the last ones
                      known.
                    type: boolean
                  tasks:
                    description: How many tasks run, over all pods.
                    format: int32
                    type: integer
                required:
                - partitions
                - stale
                - tasks
                type: object
              rate:
                description: Records settled per second. Absent when a pod cannot be asked.
                format: int64
                type: integer
              readyReplicas:
                default: 0
                description: Those of them that have passed their preflight.
                format: int32
                type: integer
              replay:
                description: The last replay that was applied.
                properties:
                  partitions:
                    description: |-
                      Each partition that applied it, or the 32 that moved furthest. After a Job too short to be
                      asked, these figures cover at most 8 partitions.
                    items:
                      properties:
                        from:
                          description: The committed offset before the replay.
                          format: int64
                          type: integer
                        partition:
                          description: The partition.
                          format: int32
                          type: integer
                        to:
                          description: The committed offset after it.
                          format: int64
                          type: integer
                        topic:
                          description: The topic.
                          type: string
                      required:
                      - from
                      - partition
                      - to
                      - topic
                      type: object
                    type: array
                  records:
                    description: How many offsets it went back, over all partitions.
                    format: int64
                    type: integer
                  revision:
                    description: The highest revision that any partition has applied.
                    format: int64
                    type: integer
                  skipped:
                    default: 0
                    description: >-
                      How many offsets it went forward, over all partitions. Their records are not
                      delivered.
                    format: int64
                    type: integer
                required:
                - partitions
                - records
                - revision
                type: object
              replicas:
                default: 0
                description: The pods that deliver. An idle pod is not among them.
                format: int32
                type: integer
              run:
                description: The last finite run that completed, while the spec has `until`.
                properties:
                  completedAt:
                    description: When it ended.
                    format: date-time
                    type: string
                  deadLettered:
                    description: Bad records copied to the dead-letter topic.
                    format: int64
                    type: integer
                  dropped:
                    description: Records that a rule left out.
                    format: int64
                    type: integer
                  id:
                    description: Names the run. While the spec asks for the same one, it is not started again.
                    type: string
                  replayRevision:
                    description: >-
                      The highest `replay.revision` that a run has had. Only a higher one starts
                      another.
                    format: int64
                    type: integer
                  skipped:
                    description: Bad records passed over.
                    format: int64
                    type: integer
                  written:
                    description: Records written to the sink.
                    format: int64
                    type: integer
                required:
                - completedAt
                - deadLettered
                - dropped
                - id
                - skipped
                - written
                type: object
              selector:
                description: The label selector of those pods, for autoscalers.
                type: string
            type: object
        required:
        - spec
        title: KafkaConnector
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
