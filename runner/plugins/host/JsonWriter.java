package dev.weirgate.host;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;

/** Writes Connect's values as plain JSON, straight into a frame. */
final class JsonWriter {
    private static final JsonFactory FACTORY =
            JsonFactory.builder().enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN).build();

    private JsonWriter() {
    }

    /** Null stays null, which makes a tombstone. */
    static void write(Schema schema, Object value, Frame frame) {
        if (value == null) {
            frame.putBytes(null);
            return;
        }
        int start = frame.beginBytes();
        try (JsonGenerator json = FACTORY.createGenerator(frame)) {
            write(schema, value, json);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        frame.endBytes(start);
    }

    static boolean isBytes(Object value) {
        return value instanceof byte[] || value instanceof ByteBuffer;
    }

    private static void write(Schema schema, Object value, JsonGenerator json) throws IOException {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof String text) {
            json.writeString(text);
        } else if (value instanceof Number || value instanceof Date) {
            String time = Times.format(schema, value);
            if (time == null) {
                writeNumber((Number) value, json);
            } else {
                json.writeString(time);
            }
        } else if (value instanceof Struct struct) {
            writeStruct(struct, json);
        } else if (value instanceof Boolean truth) {
            json.writeBoolean(truth);
        } else if (isBytes(value)) {
            json.writeBinary(value instanceof ByteBuffer buffer ? Utils.toArray(buffer) : (byte[]) value);
        } else if (value instanceof Map<?, ?> map) {
            writeMap(schema, map, json);
        } else if (value instanceof Collection<?> items) {
            json.writeStartArray();
            for (Object item : items) {
                write(schema == null ? null : schema.valueSchema(), item, json);
            }
            json.writeEndArray();
        } else {
            throw new DataException(value.getClass().getName() + " is not one of Connect's types");
        }
    }

    private static void writeNumber(Number number, JsonGenerator json) throws IOException {
        if (number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte) {
            json.writeNumber(number.longValue());
        } else if (number instanceof Double real) {
            json.writeNumber(real);
        } else if (number instanceof Float real) {
            json.writeNumber(real);
        } else {
            json.writeNumber(number instanceof BigDecimal decimal ? decimal : new BigDecimal(number.toString()));
        }
    }

    private static void writeStruct(Struct struct, JsonGenerator json) throws IOException {
        if ("io.debezium.data.VariableScaleDecimal".equals(struct.schema().name())) {
            json.writeNumber(new BigDecimal(new BigInteger(struct.getBytes("value")), struct.getInt32("scale")));
            return;
        }
        json.writeStartObject();
        for (Field field : struct.schema().fields()) {
            json.writeFieldName(field.name());
            // A null that the source holds must not turn into the column's default.
            boolean keepsNull = field.schema().isOptional() && field.schema().defaultValue() != null;
            write(field.schema(), keepsNull ? struct.getWithoutDefault(field.name()) : struct.get(field), json);
        }
        json.writeEndObject();
    }

    /** An object if the keys are text, and else a list of pairs. */
    private static void writeMap(Schema schema, Map<?, ?> map, JsonGenerator json) throws IOException {
        Schema keys = schema == null ? null : schema.keySchema();
        Schema values = schema == null ? null : schema.valueSchema();
        boolean hasTextKeys = keys == null || keys.type() == Schema.Type.STRING;
        if (hasTextKeys && map.keySet().stream().allMatch(String.class::isInstance)) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                json.writeFieldName((String) entry.getKey());
                write(values, entry.getValue(), json);
            }
            json.writeEndObject();
            return;
        }
        json.writeStartArray();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            json.writeStartArray();
            write(keys, entry.getKey(), json);
            write(values, entry.getValue(), json);
            json.writeEndArray();
        }
        json.writeEndArray();
    }
}
