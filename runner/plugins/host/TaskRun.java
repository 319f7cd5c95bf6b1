package dev.weirgate.host;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One task from its start to its stop. One thread polls it, and another tells it what the sink has acknowledged. */
final class TaskRun implements SourceTaskContext {
    private static final Logger LOG = LoggerFactory.getLogger(TaskRun.class);
    private static final long COMMIT_NANOS = TimeUnit.SECONDS.toNanos(5);
    /** Heap for each unsettled record, which lives on here as objects however small its bytes are. */
    private static final long HEAP_PER_RECORD = 16 * 1024;
    private static final long LAST_POLL_MILLIS = 2000;
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final long LONGEST_RETRY_MILLIS = 10_000;
    private static final long EMPTY_POLL_MILLIS = 5;

    private final Host host;
    private final long claim;
    private final String name;
    private final Map<String, String> config;
    private final PluginMetricsImpl metrics;
    private final Thread poller;
    private final ExecutorService acknowledger;
    private final Unsettled unsettled = new Unsettled();
    private final AtomicLong acknowledged = new AtomicLong();
    private final AtomicBoolean hasNewOffsets = new AtomicBoolean();
    private final CountDownLatch started = new CountDownLatch(1);
    private final CountDownLatch paused = new CountDownLatch(1);
    private volatile SourceTask task;
    private long committedAt = System.nanoTime();

    TaskRun(Host host, long claim, int number, Map<String, String> config) {
        this.host = host;
        this.claim = claim;
        this.config = config;
        name = "task " + number;
        metrics = host.gauges().open(Map.of("task", Integer.toString(number)));
        poller = new Thread(host.orFail(name, this::run), name);
        acknowledger = Executors.newSingleThreadExecutor(work -> new Thread(work, name));
    }

    void start() {
        poller.start();
    }

    /** No more is polled or sent. */
    void pause() {
        paused.countDown();
    }

    void noteStored() {
        hasNewOffsets.set(true);
    }

    /** The sink has acknowledged every record below this position. */
    void acknowledge(long position) {
        acknowledged.set(position);
        acknowledger.execute(host.orFail(name, this::commitRecords));
    }

    void stop() {
        pause();
        acknowledger.execute(host.orFail(name, this::finish));
        acknowledger.shutdown();
    }

    private boolean isPaused() {
        return paused.getCount() == 0;
    }

    private void run() throws Exception {
        task = host.watchdog().call("its constructor",
                () -> host.plugin().make("task.class", config.get("task.class"), SourceTask.class));
        try (Shipper shipper = host.watchdog().call("configure()", () -> new Shipper(host.plugin(), claim))) {
            host.watchdog().run("start()", () -> {
                task.initialize(this);
                task.start(new HashMap<>(config));
            });
            started.countDown();
            host.link().send("started", Map.of("claim", claim));
            long tasks = Long.parseLong(host.plugin().config().get("tasks.max"));
            long most = Runtime.getRuntime().maxMemory() / HEAP_PER_RECORD / tasks;
            while (!isPaused()) {
                turn(shipper, most);
            }
        } catch (Exception error) {
            // A poll that a stop breaks off may throw anything.
            if (!isPaused() || started.getCount() > 0) {
                throw error;
            }
        }
    }

    /**
     * Many plugins take commit() to cover all that they have handed out. So it is called between polls, and only
     * with nothing unsettled. Under steady load, polling stands still for that now and then.
     */
    private void turn(Shipper shipper, long mostUnsettled) throws Exception {
        boolean isOverdue = System.nanoTime() - committedAt > COMMIT_NANOS;
        if (!unsettled.awaitAtMost(isOverdue ? 0 : mostUnsettled)) {
            return;
        }
        if (unsettled.count() == 0 && (hasNewOffsets.getAndSet(false) || isOverdue)) {
            commit();
            committedAt = System.nanoTime();
        }
        List<SourceRecord> records = persist("poll()", task::poll);
        if (records == null || records.isEmpty()) {
            // Some plugins return at once when they have nothing.
            paused.await(EMPTY_POLL_MILLIS, TimeUnit.MILLISECONDS);
        } else {
            ship(shipper, records.toArray(SourceRecord[]::new), unsettled.add(records));
        }
    }

    private void ship(Shipper shipper, SourceRecord[] records, long first) throws Exception {
        long now = System.currentTimeMillis();
        int[] done = {0};
        while (done[0] < records.length && !isPaused()) {
            persist("a transform or converter", () -> {
                for (; done[0] < records.length && !shipper.isFull(); done[0]++) {
                    shipper.add(first + done[0], records[done[0]], now);
                }
                return null;
            });
            while (!isPaused()) {
                if (host.link().takeFrame()) {
                    shipper.send(host.link(), first + done[0]);
                    break;
                }
            }
        }
    }

    /** Calls again for as long as the call throws a retriable exception. Null if the task is paused first. */
    private <T> T persist(String what, Callable<T> call) throws Exception {
        for (long delay = FIRST_RETRY_MILLIS; !isPaused(); delay = Math.min(delay * 2, LONGEST_RETRY_MILLIS)) {
            try {
                T result = host.watchdog().call(what, call);
                if (delay > FIRST_RETRY_MILLIS) {
                    host.link().send("retrying", Map.of("claim", claim));
                }
                return result;
            } catch (RuntimeException error) {
                if (!BadRecord.isRetriable(error)) {
                    throw error;
                }
                String cause = "%s tries %s again: %s".formatted(name, what, Log.describe(error));
                host.link().send("retrying", Map.of("claim", claim, "cause", cause));
                paused.await(delay, TimeUnit.MILLISECONDS);
            }
        }
        return null;
    }

    private void commitRecords() throws Exception {
        long position = acknowledged.get();
        List<SourceRecord> records = unsettled.takeBelow(position);
        if (records.isEmpty()) {
            return;
        }
        Map<Map<String, ?>, Map<String, ?>> offsets = new HashMap<>();
        host.watchdog().run("commitRecord()", () -> {
            for (SourceRecord record : records) {
                if (record.sourcePartition() != null || record.sourceOffset() != null) {
                    offsets.put(record.sourcePartition(), record.sourceOffset());
                }
                try {
                    task.commitRecord(record, null);
                } catch (RuntimeException error) {
                    LOG.error("{}: commitRecord() failed", name, error);
                }
            }
        });
        unsettled.settleTaken();
        host.link().send("acknowledged",
                Map.of("claim", claim, "position", position, "offsets", host.offsets().encode(offsets)));
    }

    private void commit() throws Exception {
        try {
            host.watchdog().run("commit()", task::commit);
        } catch (RuntimeException error) {
            LOG.error("{}: commit() failed", name, error);
        }
    }

    private void finish() throws Exception {
        started.await();
        poller.join(LAST_POLL_MILLIS);
        if (!poller.isAlive() && unsettled.count() == 0) {
            commit();
        }
        host.watchdog().run("stop()", task::stop);
        poller.interrupt();
        poller.join();
        metrics.close();
        host.link().send("stopped", Map.of("claim", claim));
    }

    @Override
    public Map<String, String> configs() {
        return new HashMap<>(config);
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
        return host.offsets();
    }

    @Override
    public PluginMetrics pluginMetrics() {
        return metrics;
    }
}
