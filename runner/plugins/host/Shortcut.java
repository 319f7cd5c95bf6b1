package dev.weirgate.host;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;

/**
 * Writes the very bytes that JsonConverter would without schemas, but builds no tree first. It takes only structs of
 * scalars and structs, which is what rows are, and leaves anything else to the converter.
 */
final class Shortcut {
    private static final JsonFactory FACTORY = new JsonFactory();
    /** Some transforms make a schema for each record. */
    private static final int MOST_SCHEMAS = 1000;

    private final Map<Schema, SerializedString[]> names = new IdentityHashMap<>();

    /** Null unless this is Kafka's own converter, with no other setting than the one that turns schemas off. */
    static Shortcut around(Converter converter, String key, Map<String, String> config) {
        boolean isPlain = "false".equalsIgnoreCase(config.get(key + ".schemas.enable"))
                && config.keySet().stream().filter(name -> name.startsWith(key + ".")).count() == 1;
        return converter != null && converter.getClass() == JsonConverter.class && isPlain ? new Shortcut() : null;
    }

    /** False, with the frame as it was, if the converter is needed. */
    boolean write(Schema schema, Object value, Frame frame) {
        if (schema == null || !(value instanceof Struct)) {
            return false;
        }
        int before = frame.size();
        int start = frame.beginBytes();
        boolean isWritten;
        try (JsonGenerator json = FACTORY.createGenerator(frame)) {
            isWritten = write(schema, value, json);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        frame.endBytes(start);
        frame.truncate(isWritten ? frame.size() : before);
        return isWritten;
    }

    /** A struct has checked each of its values against its field's schema already. */
    private boolean write(Schema schema, Object value, JsonGenerator json) throws IOException {
        if (value == null) {
            json.writeNull();
            return schema.isOptional();
        }
        if (value instanceof BigDecimal || value instanceof java.util.Date) {
            return writeLogical(schema, value, json);
        }
        switch (schema.type()) {
            case STRING -> json.writeString((String) value);
            case INT8, INT16, INT32, INT64 -> json.writeNumber(((Number) value).longValue());
            case FLOAT32 -> json.writeNumber((Float) value);
            case FLOAT64 -> json.writeNumber((Double) value);
            case BOOLEAN -> json.writeBoolean((Boolean) value);
            default -> {
                return value instanceof Struct struct && schema.equals(struct.schema()) && writeStruct(struct, json);
            }
        }
        return true;
    }

    private boolean writeStruct(Struct struct, JsonGenerator json) throws IOException {
        if (names.size() > MOST_SCHEMAS) {
            names.clear();
        }
        List<Field> fields = struct.schema().fields();
        SerializedString[] labels = names.computeIfAbsent(struct.schema(), schema -> schema.fields().stream()
                .map(field -> new SerializedString(field.name()))
                .toArray(SerializedString[]::new));
        json.writeStartObject();
        for (int index = 0; index < labels.length; index++) {
            json.writeFieldName(labels[index]);
            Field field = fields.get(index);
            // A name that needs more than ASCII is escaped differently once it is prepared.
            boolean isAscii = labels[index].asUnquotedUTF8().length == labels[index].charLength();
            if (!isAscii || !write(field.schema(), struct.get(field), json)) {
                return false;
            }
        }
        json.writeEndObject();
        return true;
    }

    private static boolean writeLogical(Schema schema, Object value, JsonGenerator json) throws IOException {
        switch (String.valueOf(schema.name())) {
            case Decimal.LOGICAL_NAME -> json.writeBinary(Decimal.fromLogical(schema, (BigDecimal) value));
            case Date.LOGICAL_NAME -> json.writeNumber(Date.fromLogical(schema, (java.util.Date) value));
            case Time.LOGICAL_NAME -> json.writeNumber(Time.fromLogical(schema, (java.util.Date) value));
            case Timestamp.LOGICAL_NAME -> json.writeNumber(Timestamp.fromLogical(schema, (java.util.Date) value));
            default -> {
                return false;
            }
        }
        return true;
    }
}
