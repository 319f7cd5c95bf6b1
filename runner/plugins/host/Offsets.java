package dev.weirgate.host;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.apache.kafka.connect.storage.OffsetUtils;

/** A copy of the offsets that the runner has stored. They cross the link as the JSON text that Connect stores. */
final class Offsets implements OffsetStorageReader {
    private final JsonConverter converter = new JsonConverter();
    /** Keyed by parsed JSON, so that the order of a partition's fields does not matter. */
    private final Map<JsonNode, String> stored = new ConcurrentHashMap<>();

    Offsets() {
        converter.configure(Map.of("schemas.enable", false), true);
    }

    void update(JsonNode changes) {
        for (JsonNode change : changes) {
            stored.compute(parse(change.get("partition").asText()), (key, old) -> change.get("offset").textValue());
        }
    }

    @Override
    public <T> Map<String, Object> offset(Map<String, T> partition) {
        return toMap(stored.get(parse(toText(partition))));
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
        Map<Map<String, T>, Map<String, Object>> found = new HashMap<>();
        partitions.forEach(partition -> found.put(partition, offset(partition)));
        return found;
    }

    Map<Map<String, ?>, Map<String, ?>> decode(JsonNode changes) {
        Map<Map<String, ?>, Map<String, ?>> offsets = new HashMap<>();
        for (JsonNode change : changes) {
            offsets.put(toMap(change.get("partition").asText()), toMap(change.get("offset").textValue()));
        }
        return offsets;
    }

    List<Map<String, String>> encode(Map<Map<String, ?>, Map<String, ?>> offsets) {
        List<Map<String, String>> changes = new ArrayList<>();
        offsets.forEach((partition, offset) -> changes.add(offset == null
                ? Map.of("partition", toText(partition))
                : Map.of("partition", toText(partition), "offset", toText(offset))));
        return changes;
    }

    private String toText(Map<String, ?> fields) {
        OffsetUtils.validateFormat(fields);
        byte[] json = converter.fromConnectData("", null, fields);
        return json == null ? "null" : new String(json, StandardCharsets.UTF_8);
    }

    private Map<String, Object> toMap(String json) {
        byte[] bytes = json == null ? null : json.getBytes(StandardCharsets.UTF_8);
        if (!(converter.toConnectData("", bytes).value() instanceof Map<?, ?> fields)) {
            return null;
        }
        Map<String, Object> map = new HashMap<>();
        fields.forEach((name, value) -> map.put(name.toString(), value));
        return map;
    }

    private static JsonNode parse(String json) {
        try {
            return Link.JSON.readTree(json);
        } catch (JsonProcessingException error) {
            throw new IllegalArgumentException("a source partition is not JSON", error);
        }
    }
}
