package dev.weirgate.host;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/** Writes a record's key, value and headers: by the config's converters where those run, and else as JSON. */
final class Encoder implements AutoCloseable {
    private final Converter keys;
    private final Converter values;
    private final HeaderConverter headers;
    private final Shortcut forKeys;
    private final Shortcut forValues;

    Encoder(Plugin plugin) {
        keys = converter(plugin, "key.converter", true);
        values = converter(plugin, "value.converter", false);
        forKeys = Shortcut.around(keys, "key.converter", plugin.config());
        forValues = Shortcut.around(values, "value.converter", plugin.config());
        boolean isNamed = plugin.runsConverters() && plugin.config().containsKey("header.converter");
        headers = isNamed ? plugin.make("header.converter", HeaderConverter.class) : new SimpleHeaderConverter();
        plugin.configure("header.converter", List.of(), config -> {
            config.put("converter.type", "header");
            headers.configure(isNamed ? config : Map.of());
        });
    }

    private static Converter converter(Plugin plugin, String key, boolean isKey) {
        if (!plugin.runsConverters() || !plugin.config().containsKey(key)) {
            return null;
        }
        Converter converter = plugin.make(key, Converter.class);
        plugin.configure(key, List.of(), config -> converter.configure(config, isKey));
        return converter;
    }

    void write(SourceRecord record, Frame frame) throws BadRecord {
        String part = "a header";
        try {
            // Converters may add to these.
            Headers converted = new RecordHeaders();
            record.headers().forEach(header -> converted.add(header.key(),
                    headers.fromConnectHeader(record.topic(), header.key(), header.schema(), header.value())));
            part = "the key";
            if (keys == null) {
                JsonWriter.write(record.keySchema(), record.key(), frame);
            } else if (forKeys == null || !forKeys.write(record.keySchema(), record.key(), frame)) {
                frame.putBytes(keys.fromConnectData(record.topic(), converted, record.keySchema(), record.key()));
            }
            part = "the value";
            if (values == null) {
                writeDocument(record.valueSchema(), record.value(), frame);
            } else if (forValues == null || !forValues.write(record.valueSchema(), record.value(), frame)) {
                frame.putBytes(values.fromConnectData(record.topic(), converted, record.valueSchema(), record.value()));
            }
            Header[] all = converted.toArray();
            frame.putInt(all.length);
            for (Header header : all) {
                frame.putText(header.key());
                frame.putBytes(header.value());
            }
        } catch (RuntimeException error) {
            throw BadRecord.unlessRetriable("converting " + part, error);
        }
    }

    /** For a dead letter: the record as it was polled, in whatever form it can be had. */
    void writeRefused(SourceRecord record, Frame frame) {
        int start = frame.size();
        try {
            write(record, frame);
        } catch (BadRecord | RuntimeException unconvertible) {
            frame.truncate(start);
            for (Object part : new Object[] {record.key(), record.value()}) {
                frame.putBytes(part == null ? null : Objects.toString(part).getBytes(StandardCharsets.UTF_8));
            }
            frame.putInt(0);
        }
    }

    /** Bare text and bytes become the documents that the string and bytes formats make. */
    private static void writeDocument(Schema schema, Object value, Frame frame) {
        if (value instanceof String) {
            JsonWriter.write(null, Map.of("message", value), frame);
        } else if (JsonWriter.isBytes(value)) {
            JsonWriter.write(null, Map.of("data", value), frame);
        } else {
            JsonWriter.write(schema, value, frame);
        }
    }

    @Override
    public void close() {
        Utils.closeQuietly(keys, "key.converter");
        Utils.closeQuietly(values, "value.converter");
        Utils.closeQuietly(headers, "header.converter");
    }
}
