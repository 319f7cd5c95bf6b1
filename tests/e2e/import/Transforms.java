import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/** Passes records through Kafka's own transforms, and prints a line of results for each config. */
public final class Transforms {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Transforms() {
    }

    public static void main(String[] arguments) throws Exception {
        JsonNode input = JSON.readTree(new File(arguments[0]));
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", "false"), false);
        for (JsonNode config : input.get("configs")) {
            var results = JSON.createArrayNode();
            for (JsonNode sample : input.get("records")) {
                SinkRecord record = transform(config, read(converter, sample));
                if (record != null) {
                    var result = results.addObject().put("topic", record.topic());
                    result.put("key", String.valueOf(record.key())).put("offset", record.kafkaOffset());
                    result.set("value", JSON.readTree(converter.fromConnectData("", null, record.value())));
                }
            }
            System.out.println(results);
        }
    }

    private static SinkRecord read(JsonConverter converter, JsonNode sample) {
        Object key = converter.toConnectData("", bytes(sample.get("key"))).value();
        Object value = converter.toConnectData("", bytes(sample.get("value"))).value();
        var record = new SinkRecord(sample.get("topic").asText(), 0, null, key, null, value,
                sample.get("offset").asLong(), sample.get("timestamp").asLong(), TimestampType.CREATE_TIME);
        for (var header : sample.get("headers").properties()) {
            record.headers().addString(header.getKey(), header.getValue().asText());
        }
        return record;
    }

    private static byte[] bytes(JsonNode json) {
        return json.toString().getBytes(StandardCharsets.UTF_8);
    }

    private static SinkRecord transform(JsonNode config, SinkRecord first) throws Exception {
        SinkRecord record = first;
        for (String alias : config.get("transforms").asText().split(",")) {
            String prefix = "transforms." + alias + ".";
            if (record != null && config.has(prefix + "predicate")) {
                String name = config.get(prefix + "predicate").asText();
                Predicate<SinkRecord> predicate = make(config, "predicates." + name + ".");
                if (predicate.test(record) == config.path(prefix + "negate").asBoolean()) {
                    continue;
                }
            }
            Transformation<SinkRecord> transformation = make(config, prefix);
            record = record == null ? null : transformation.apply(record);
        }
        return record;
    }

    @SuppressWarnings("unchecked")
    private static <T extends Configurable> T make(JsonNode config, String prefix) throws Exception {
        Map<String, String> options = new HashMap<>();
        for (var property : config.properties()) {
            if (property.getKey().startsWith(prefix)) {
                options.put(property.getKey().substring(prefix.length()), property.getValue().asText());
            }
        }
        T made = (T) Class.forName(options.get("type")).getConstructor().newInstance();
        made.configure(options);
        return made;
    }
}
