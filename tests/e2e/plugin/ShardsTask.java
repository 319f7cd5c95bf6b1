package example;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.slf4j.LoggerFactory;

/** Gives the records of some shards, up to the count that the upstream system has, and misbehaves when told to. */
public final class ShardsTask extends SourceTask {
    private static final Schema PLAIN = SchemaBuilder.struct().field("id", Schema.STRING_SCHEMA).build();
    private static final Schema TYPED = SchemaBuilder.struct()
            .field("price", Decimal.schema(2))
            .field("day", org.apache.kafka.connect.data.Date.SCHEMA)
            .field("time", Time.SCHEMA)
            .field("at", Timestamp.SCHEMA)
            .field("micros", SchemaBuilder.int64().name("io.debezium.time.MicroTimestamp").build())
            .field("large", Schema.INT64_SCHEMA)
            .field("ratio", Schema.FLOAT32_SCHEMA)
            .field("blob", Schema.BYTES_SCHEMA)
            .field("unset", SchemaBuilder.string().optional().defaultValue("default").build())
            .field("pairs", SchemaBuilder.map(Schema.INT32_SCHEMA, SchemaBuilder.array(Schema.STRING_SCHEMA)).build())
            .build();

    private final Map<String, Long> next = new ConcurrentSkipListMap<>();
    private final List<long[]> hoard = new ArrayList<>();
    private Map<String, String> config;

    @Override
    public void start(Map<String, String> settings) {
        config = settings;
        LoggerFactory.getLogger(ShardsTask.class).info("signing in with {}", config.get("password"));
        for (String shard : config.get("shards").split(",")) {
            Map<String, Object> offset = context.offsetStorageReader().offset(Map.of("shard", shard));
            next.put(shard, offset == null ? 0 : (Long) offset.get("next"));
            Shards.ask(config, "start " + shard + " " + next.get(shard) + " " + config.get("password"));
        }
        PluginMetrics metrics = context.pluginMetrics();
        Gauge<Integer> count = (unused, now) -> next.size();
        metrics.addMetric(metrics.metricName("shards", "", new LinkedHashMap<>()), count);
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
        String answer = Shards.ask(config, "poll");
        misbehave(answer);
        List<SourceRecord> records = new ArrayList<>();
        next.replaceAll((shard, from) -> {
            long to = Math.max(from, Math.min(Long.parseLong(answer), from + 500));
            for (long number = from; number < to; number++) {
                records.add(record(shard, number));
            }
            return to;
        });
        if (records.isEmpty()) {
            Thread.sleep(100);
        }
        return records;
    }

    private void misbehave(String how) throws InterruptedException {
        switch (how) {
            case "throw" -> throw new ConnectException("the password " + config.get("password") + " is wrong");
            case "retry" -> throw new RetriableException("the upstream system is busy");
            case "exit" -> System.exit(7);
            case "hang" -> Thread.sleep(Long.MAX_VALUE);
            case "hoard" -> {
                while (true) {
                    hoard.add(new long[1 << 17]);
                }
            }
            default -> { }
        }
    }

    private SourceRecord record(String shard, long number) {
        String id = shard + "-" + number;
        Map<String, String> partition = Map.of("shard", shard);
        Map<String, Long> offset = Map.of("next", number + 1);
        if (!config.containsKey("typed")) {
            Struct value = new Struct(PLAIN).put("id", id);
            return new SourceRecord(partition, offset, "shard-" + shard, Schema.STRING_SCHEMA, id, PLAIN, value);
        }
        Struct value = new Struct(TYPED)
                .put("price", new BigDecimal("12345678901234567890.10"))
                .put("day", new Date(86_400_000))
                .put("time", new Date(3_723_500))
                .put("at", new Date(-1))
                .put("micros", 1_000_001L)
                .put("large", Long.MAX_VALUE)
                .put("ratio", 0.1f)
                .put("blob", new byte[] {0, -1})
                .put("pairs", Map.of(1, List.of("a\n\"")));
        return new SourceRecord(partition, offset, config.get("typed"), 2, Schema.STRING_SCHEMA, id, TYPED, value,
                1_700_000_000_000L, new ConnectHeaders().addString("origin", "test").addInt("origin", 2));
    }

    @Override
    public void commitRecord(SourceRecord record, RecordMetadata metadata) {
        long after = (Long) record.sourceOffset().get("next");
        if (after % 10 == 0) {
            Shards.ask(config, "commitRecord " + record.sourcePartition().get("shard") + " " + after);
        }
    }

    /** Takes all that was polled for delivered, as many plugins do. */
    @Override
    public void commit() {
        next.forEach((shard, number) -> Shards.ask(config, "commit " + shard + " " + number));
    }

    @Override
    public void stop() {
        next.keySet().forEach(shard -> Shards.ask(config, "stop " + shard));
    }

    @Override
    public String version() {
        return "1";
    }
}
