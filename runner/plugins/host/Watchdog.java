package dev.weirgate.host;

import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Ends the host when a call into the plugin does not return, and tells the runner each second that it lives. */
final class Watchdog {
    private record Call(String name, long since) {
    }

    private final Link link;
    private final Gauges gauges;
    private final Duration timeout;
    private final Map<Thread, Call> calls = new ConcurrentHashMap<>();

    Watchdog(Link link, Gauges gauges, Duration timeout) {
        this.link = link;
        this.gauges = gauges;
        this.timeout = timeout;
    }

    void start() {
        Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(this::look, 0, 1, TimeUnit.SECONDS);
    }

    <T> T call(String name, Callable<T> call) throws Exception {
        calls.put(Thread.currentThread(), new Call(name, System.nanoTime()));
        try {
            return call.call();
        } finally {
            calls.remove(Thread.currentThread());
        }
    }

    void run(String name, Host.Work work) throws Exception {
        call(name, () -> {
            work.run();
            return null;
        });
    }

    private void look() {
        calls.forEach((thread, call) -> {
            if (System.nanoTime() - call.since() > timeout.toNanos()) {
                link.fail("%s hangs: %s has not returned in %d s, at %s; if it may take that long, raise callTimeout"
                        .formatted(thread.getName(), call.name(), timeout.toSeconds(), place(thread)));
            }
        });
        link.send("alive", Map.of("metrics", gauges.read()));
    }

    /** The innermost frame that is not the JDK's. */
    private static String place(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .filter(frame -> frame.getModuleName() == null)
                .findFirst()
                .map(StackTraceElement::toString)
                .orElse("an unknown place");
    }
}
