package example;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.SourceConnector;

/** Counts up in each of some shards. A test plays its upstream system, and so hears of every call. */
public final class Shards extends SourceConnector {
    private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
    private Map<String, String> config;
    private volatile int shards;

    /** Sends one line to the upstream system, and returns its answer. */
    static String ask(Map<String, String> config, String line) {
        try (Socket socket = new Socket(config.get("host"), Integer.parseInt(config.get("port")))) {
            socket.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef()
                .define("host", ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "The upstream system.")
                .define("port", ConfigDef.Type.INT, ConfigDef.Importance.HIGH, "Its port.");
    }

    @Override
    public void start(Map<String, String> settings) {
        config = settings;
        shards = Integer.parseInt(ask(config, "shards"));
        watcher.scheduleWithFixedDelay(this::watch, 0, 200, TimeUnit.MILLISECONDS);
    }

    private void watch() {
        int now = Integer.parseInt(ask(config, "shards"));
        if (now != shards) {
            shards = now;
            context().requestTaskReconfiguration();
        }
    }

    @Override
    public List<Map<String, String>> taskConfigs(int most) {
        List<Map<String, String>> configs = new ArrayList<>();
        for (int shard = 0, count = shards; shard < count; shard++) {
            if (shard < most) {
                configs.add(new HashMap<>(config));
                configs.get(shard).put("unset", null);
            }
            configs.get(shard % most).merge("shards", Integer.toString(shard), (some, next) -> some + "," + next);
        }
        return configs;
    }

    @Override
    public Class<? extends Task> taskClass() {
        return ShardsTask.class;
    }

    @Override
    public void stop() {
        watcher.shutdownNow();
    }

    @Override
    public String version() {
        return "1";
    }
}
