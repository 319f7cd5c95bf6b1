package dev.weirgate.host;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** What the connector and its tasks share. */
record Host(Link link, Plugin plugin, Offsets offsets, Gauges gauges, Watchdog watchdog) {
    /** Work that may throw anything, as a plugin may. */
    interface Work {
        void run() throws Exception;
    }

    static Host of(Link link, JsonNode load) throws IOException {
        Gauges gauges = new Gauges();
        Watchdog watchdog = new Watchdog(link, gauges, Duration.ofMillis(load.get("callTimeoutMs").asLong()));
        return new Host(link, Plugin.of(load), new Offsets(), gauges, watchdog);
    }

    static Map<String, String> texts(JsonNode object) {
        Map<String, String> texts = new HashMap<>();
        object.properties().forEach(entry -> texts.put(entry.getKey(), entry.getValue().textValue()));
        return texts;
    }

    /** Whatever the work throws ends the host, and the runner starts another. */
    Runnable orFail(String who, Work work) {
        return () -> {
            try {
                work.run();
            } catch (Throwable error) {
                link.fail(who, error);
            }
        };
    }
}
