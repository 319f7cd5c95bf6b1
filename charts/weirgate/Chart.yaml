apiVersion: v2
name: weirgate
description: Runs each KafkaConnector as its own small Deployment, and shows where its data stands
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [kafka, connector, operator, elasticsearch, opensearch]
