package dev.weirgate.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;

/** The metrics that the plugin registers through its contexts. */
final class Gauges {
    private static final int MOST = 500;

    private final Metrics metrics = new Metrics();

    /** A registry whose metrics carry these tags, and go when it is closed. */
    PluginMetricsImpl open(Map<String, String> tags) {
        return new PluginMetricsImpl(metrics, tags);
    }

    List<Map<String, Object>> read() {
        List<Map<String, Object>> readings = new ArrayList<>();
        for (KafkaMetric metric : metrics.metrics().values()) {
            double value = metric.metricName().group().equals("plugins") ? valueOf(metric) : Double.NaN;
            if (Double.isFinite(value) && readings.size() < MOST) {
                String tags = new TreeMap<>(metric.metricName().tags()).entrySet().stream()
                        .map(Object::toString)
                        .collect(Collectors.joining(","));
                readings.add(Map.of("name", metric.metricName().name(), "tags", tags, "value", value));
            }
        }
        return readings;
    }

    private static double valueOf(KafkaMetric metric) {
        try {
            return metric.metricValue() instanceof Number number ? number.doubleValue() : Double.NaN;
        } catch (RuntimeException broken) {
            return Double.NaN;
        }
    }
}
