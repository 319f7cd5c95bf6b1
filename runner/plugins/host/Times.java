package dev.weirgate.host;

import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.data.Schema;

/** Connect's and Debezium's logical types of time, in ISO 8601, as the connectJson format writes them. */
final class Times {
    private static final long DAY_MILLIS = TimeUnit.DAYS.toMillis(1);
    private static final int HOUR = 3600;
    private static final int MINUTE = 60;
    private static final String MIDNIGHT = "1970-01-01T00:00:00";

    private Times() {
    }

    /** Null for a number that is no time. */
    static String format(Schema schema, Object value) {
        String name = schema == null ? null : schema.name();
        if (value instanceof Date date) {
            return switch (name == null ? "" : name) {
                case "org.apache.kafka.connect.data.Date" -> date(Math.floorDiv(date.getTime(), DAY_MILLIS));
                case "org.apache.kafka.connect.data.Time" -> time(date.getTime(), ChronoUnit.MILLIS);
                default -> timestamp(date.getTime(), ChronoUnit.MILLIS);
            };
        }
        if (name == null) {
            return null;
        }
        long ticks = ((Number) value).longValue();
        return switch (name) {
            case "io.debezium.time.Date" -> date(ticks);
            case "io.debezium.time.Time" -> time(ticks, ChronoUnit.MILLIS);
            case "io.debezium.time.MicroTime" -> time(ticks, ChronoUnit.MICROS);
            case "io.debezium.time.NanoTime" -> time(ticks, ChronoUnit.NANOS);
            case "io.debezium.time.Timestamp" -> timestamp(ticks, ChronoUnit.MILLIS);
            case "io.debezium.time.MicroTimestamp" -> timestamp(ticks, ChronoUnit.MICROS);
            case "io.debezium.time.NanoTimestamp" -> timestamp(ticks, ChronoUnit.NANOS);
            default -> null;
        };
    }

    private static String date(long days) {
        return LocalDate.ofEpochDay(days).toString();
    }

    private static String timestamp(long ticks, ChronoUnit unit) {
        return Instant.EPOCH.plus(ticks, unit).toString();
    }

    /** MySQL's times can be negative, and longer than a day. */
    private static String time(long ticks, ChronoUnit unit) {
        Instant length = Instant.EPOCH.plus(Math.abs(ticks), unit);
        String fraction = Instant.ofEpochSecond(0, length.getNano()).toString().substring(MIDNIGHT.length());
        long seconds = length.getEpochSecond();
        return String.format(Locale.ROOT, "%s%02d:%02d:%02d%s", ticks < 0 ? "-" : "",
                seconds / HOUR, seconds % HOUR / MINUTE, seconds % MINUTE, fraction.replace("Z", ""));
    }
}
