discovery.type: single-node
path.data: "{folder}/data"
path.logs: "{folder}/logs"
http.host: "{host}"
http.port: "{port}"
transport.host: 127.0.0.1

# A nearly full disk, many small indexes and uncollected garbage are no reason to refuse writes.
cluster.routing.allocation.disk.threshold_enabled: false
cluster.max_shards_per_node: 10000
indices.breaker.total.use_real_memory: false
