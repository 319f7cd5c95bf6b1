# Each rule drops the operator pod's labels, so that a change of leader restarts no alert's clock.
groups:
  - name: weirgate
    rules:
      - alert: WeirgateConnectorNotReady
        expr: max by (namespace, connector) (weirgate_connector_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.connector }} is not delivering"
          description: "Run kubectl weirgate status -n {{ $labels.namespace }} {{ $labels.connector }} for the cause."
      - alert: WeirgateConnectorBehind
        expr: |
          max by (namespace, connector) (weirgate_connector_lag_seconds) > BEHIND_SECONDS
          and on (namespace, connector) weirgate_connector_state{state="Running"}
          and on (namespace, connector) weirgate_connector_lag_stale == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.connector }} is {{ $value | humanizeDuration }} behind"
      - alert: WeirgateLagUnknown
        expr: |
          max by (namespace, connector) (weirgate_connector_lag_stale) == 1
          and on (namespace, connector) weirgate_connector_condition{type="Ready", status="True", reason!~"Stopped|Completed"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The lag of {{ $labels.namespace }}/{{ $labels.connector }} cannot be measured"
      - alert: WeirgateRetentionAtRisk
        expr: max by (namespace, connector) (weirgate_connector_condition{type="RetentionAtRisk"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Kafka will soon delete records that {{ $labels.namespace }}/{{ $labels.connector }} has not delivered"
      - alert: WeirgateDataLost
        expr: max by (namespace, connector, type) (weirgate_connector_condition{type=~"RecordsLost|OffsetsLost"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.connector }} has the condition {{ $labels.type }}"
      - alert: WeirgateGroupShared
        expr: max by (namespace, connector) (weirgate_connector_condition{type="GroupShared"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.connector }} shares its consumer group with another connector"
      - alert: WeirgateBadRecords
        expr: sum by (namespace, connector) (increase(weirgate_runner_records_total{outcome=~"dead_lettered|skipped"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.connector }} is skipping or dead-lettering records"
      - alert: WeirgateOperatorDown
        expr: absent(weirgate_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Weirgate operator leads. Data still flows, but no status or connector alert is current
