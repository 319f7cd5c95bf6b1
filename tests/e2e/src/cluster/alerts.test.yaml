rule_files: [alerts.yaml]
tests:
  - name: a stall alerts after five minutes, also across a change of leader
    interval: 1m
    input_series:
      - series: weirgate_connector_ready{namespace="shop", connector="orders", pod="first"}
        values: 0 0 0 stale
      - series: weirgate_connector_ready{namespace="shop", connector="orders", pod="second"}
        values: _ _ _ 0+0x5
      - series: weirgate_connector_ready{namespace="shop", connector="logs"}
        values: 1+0x8
    alert_rule_test:
      - {alertname: WeirgateConnectorNotReady, eval_time: 4m, exp_alerts: []}
      - alertname: WeirgateConnectorNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, severity: critical}
            exp_annotations:
              summary: shop/orders is not delivering
              description: Run kubectl weirgate status -n shop orders for the cause.

  - name: a pause silences the lag, but not the retention
    interval: 1m
    input_series:
      - {series: 'weirgate_connector_lag_seconds{namespace="shop", connector="orders"}', values: 1200+0x15}
      - {series: 'weirgate_connector_lag_stale{namespace="shop", connector="orders"}', values: 0+0x15}
      - {series: 'weirgate_connector_state{namespace="shop", connector="orders", state="Running"}', values: 1+0x15}
      - {series: 'weirgate_connector_lag_seconds{namespace="shop", connector="logs"}', values: 1200+0x15}
      - {series: 'weirgate_connector_lag_stale{namespace="shop", connector="logs"}', values: 0+0x15}
      - {series: 'weirgate_connector_state{namespace="shop", connector="logs", state="Paused"}', values: 1+0x15}
      - {series: 'weirgate_connector_condition{namespace="shop", connector="logs", type="RetentionAtRisk"}', values: 1+0x15}
    alert_rule_test:
      - alertname: WeirgateConnectorBehind
        eval_time: 11m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, severity: warning}
            exp_annotations: {summary: shop/orders is 20m 0s behind}
      - alertname: WeirgateRetentionAtRisk
        eval_time: 11m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: logs, severity: critical}
            exp_annotations: {summary: Kafka will soon delete records that shop/logs has not delivered}

  - name: a stale lag alerts unless the connector is meant to have no pod
    interval: 1m
    input_series:
      - {series: 'weirgate_connector_lag_stale{namespace="shop", connector="orders"}', values: 1+0x15}
      - series: weirgate_connector_condition{namespace="shop", connector="orders", type="Ready", status="True", reason="Paused"}
        values: 1+0x15
      - {series: 'weirgate_connector_lag_stale{namespace="shop", connector="logs"}', values: 1+0x15}
      - series: weirgate_connector_condition{namespace="shop", connector="logs", type="Ready", status="True", reason="Stopped"}
        values: 1+0x15
    alert_rule_test:
      - alertname: WeirgateLagUnknown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, severity: warning}
            exp_annotations: {summary: The lag of shop/orders cannot be measured}

  - name: losses, shared groups and bad records name their connector
    interval: 1m
    input_series:
      - {series: 'weirgate_connector_condition{namespace="shop", connector="orders", type="RecordsLost"}', values: 1+0x8}
      - {series: 'weirgate_connector_condition{namespace="shop", connector="orders", type="GroupShared"}', values: 1+0x8}
      - {series: 'weirgate_runner_records_total{namespace="shop", connector="orders", outcome="skipped"}', values: 0+1x8}
      - {series: 'weirgate_runner_records_total{namespace="shop", connector="logs", outcome="written"}', values: 0+9x8}
    alert_rule_test:
      - alertname: WeirgateDataLost
        eval_time: 1m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, type: RecordsLost, severity: critical}
            exp_annotations: {summary: shop/orders has the condition RecordsLost}
      - alertname: WeirgateGroupShared
        eval_time: 6m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, severity: warning}
            exp_annotations: {summary: shop/orders shares its consumer group with another connector}
      - alertname: WeirgateBadRecords
        eval_time: 6m
        exp_alerts:
          - exp_labels: {namespace: shop, connector: orders, severity: warning}
            exp_annotations: {summary: shop/orders is skipping or dead-lettering records}

  - name: a standby alone is no operator
    interval: 1m
    input_series:
      - {series: 'weirgate_operator_leader{pod="first"}', values: 1+0x9 stale}
      - {series: 'weirgate_operator_leader{pod="second"}', values: 0+0x20}
    alert_rule_test:
      - {alertname: WeirgateOperatorDown, eval_time: 9m, exp_alerts: []}
      - alertname: WeirgateOperatorDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Weirgate operator leads. Data still flows, but no status or connector alert is current
