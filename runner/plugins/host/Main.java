package dev.weirgate.host;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Does what the runner asks. This thread never calls the plugin, so it always hears the runner leave. */
public final class Main {
    private final Link link = new Link();
    private final Map<Long, TaskRun> tasks = new ConcurrentHashMap<>();
    private Host host;
    private ConnectorRun connector;

    private Main() {
    }

    /** Serves the runner that holds the other end of standard input. */
    public static void main(String[] arguments) {
        Log.start();
        Main main = new Main();
        try {
            main.serve();
        } catch (IOException gone) {
            // Another runner may be starting these tasks already, so nothing of the plugin may linger.
            Runtime.getRuntime().halt(0);
        } catch (RuntimeException | LinkageError error) {
            main.link.fail("the host", error);
        }
    }

    private void serve() throws IOException {
        host = Host.of(link, link.receive());
        Thread.currentThread().setContextClassLoader(host.plugin().loader());
        host.watchdog().start();
        connector = new ConnectorRun(host);
        connector.validate();
        while (true) {
            obey(link.receive());
        }
    }

    private void obey(JsonNode order) {
        long claim = order.path("claim").asLong();
        switch (order.path("type").asText()) {
            case "more" -> link.grantFrame();
            case "offsets" -> {
                host.offsets().update(order.get("offsets"));
                tasks.values().forEach(TaskRun::noteStored);
            }
            case "alterOffsets" -> connector.alterOffsets(order.get("offsets"));
            case "startConnector" -> connector.start();
            case "stopConnector" -> connector.stop();
            case "startTask" -> {
                TaskRun task = new TaskRun(host, claim, order.get("task").asInt(), Host.texts(order.get("config")));
                tasks.put(claim, task);
                task.start();
            }
            case "acknowledge" -> tasks.get(claim).acknowledge(order.get("position").asLong());
            case "pauseTask" -> tasks.get(claim).pause();
            case "stopTask" -> tasks.remove(claim).stop();
            default -> throw new IllegalStateException("unknown order " + order.path("type"));
        }
    }
}
