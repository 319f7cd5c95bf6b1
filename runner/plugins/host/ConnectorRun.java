package dev.weirgate.host;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceConnectorContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** The plugin's connector, on a thread of its own. It plans the tasks, in one runner at a time. */
final class ConnectorRun implements SourceConnectorContext {
    private final Host host;
    private final Executor thread = Executors.newSingleThreadExecutor(work -> new Thread(work, "the connector"));
    private final AtomicBoolean isPlanning = new AtomicBoolean();
    private volatile PluginMetricsImpl metrics;
    private SourceConnector running;

    ConnectorRun(Host host) {
        this.host = host;
    }

    void validate() {
        later("validate()", () -> {
            try {
                Plugin.requireValid(make().validate(config()).configValues());
                new Transforms(host.plugin()).close();
                new Encoder(host.plugin()).close();
            } catch (ConfigException error) {
                throw new Plugin.Invalid("config: " + error.getMessage());
            }
            host.link().send("ready", Map.of());
        });
    }

    /** Lets the connector refuse a replay, or apply it to offsets that it keeps elsewhere. */
    void alterOffsets(JsonNode changes) {
        later("alterOffsets()", () -> {
            Map<Map<String, ?>, Map<String, ?>> offsets = host.offsets().decode(changes);
            List<Map<String, String>> encoded = host.offsets().encode(offsets);
            make().alterOffsets(config(), offsets);
            host.link().send("altered", Map.of("offsets", encoded));
        });
    }

    void start() {
        later("start()", () -> {
            metrics = host.gauges().open(Map.of());
            running = make();
            running.initialize(this);
            running.start(config());
            plan();
        });
    }

    void stop() {
        later("stop()", () -> {
            running.stop();
            running = null;
            metrics.close();
            host.link().send("connectorStopped", Map.of());
        });
    }

    @Override
    public void requestTaskReconfiguration() {
        if (!isPlanning.getAndSet(true)) {
            later("taskConfigs()", () -> {
                isPlanning.set(false);
                if (running != null) {
                    plan();
                }
            });
        }
    }

    @Override
    public void raiseError(Exception error) {
        host.link().fail("the connector", error);
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
        return host.offsets();
    }

    @Override
    public PluginMetrics pluginMetrics() {
        return metrics;
    }

    private void plan() {
        int most = Integer.parseInt(config().get("tasks.max"));
        List<Map<String, String>> configs = new ArrayList<>();
        for (Map<String, String> planned : running.taskConfigs(most)) {
            Map<String, String> config = new HashMap<>(planned);
            // Some connectors pass on a setting that is not set.
            config.values().removeIf(Objects::isNull);
            config.put("task.class", running.taskClass().getName());
            configs.add(config);
        }
        if (configs.size() > most) {
            throw new Plugin.Invalid("tasksMax: the connector asks for " + configs.size() + " tasks; raise it");
        }
        host.link().send("planned", Map.of("configs", configs));
    }

    private SourceConnector make() {
        return host.plugin().make("connector.class", SourceConnector.class);
    }

    private Map<String, String> config() {
        return new HashMap<>(host.plugin().config());
    }

    private void later(String call, Host.Work work) {
        thread.execute(host.orFail("the connector's " + call, () -> {
            try {
                host.watchdog().run(call, work);
            } catch (Plugin.Invalid invalid) {
                host.link().send("invalid", Map.of("cause", invalid.getMessage()));
            }
        }));
    }
}
