package dev.weirgate.host;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;

/** The records of one task that the plugin has not yet been told about. They are numbered from 0 as polled. */
final class Unsettled {
    private final Deque<SourceRecord> records = new ArrayDeque<>();
    private long polled;
    private long taken;
    private long settled;

    /** Returns the number of the first. */
    synchronized long add(List<SourceRecord> batch) {
        records.addAll(batch);
        polled += batch.size();
        return polled - batch.size();
    }

    synchronized List<SourceRecord> takeBelow(long position) {
        List<SourceRecord> below = new ArrayList<>();
        for (; taken < position; taken++) {
            below.add(records.remove());
        }
        return below;
    }

    /** The plugin has been told about all that were taken. */
    synchronized void settleTaken() {
        settled = taken;
        notifyAll();
    }

    synchronized long count() {
        return polled - settled;
    }

    /** Whether at most this many remain, after a short wait for that. */
    synchronized boolean awaitAtMost(long most) throws InterruptedException {
        if (count() > most) {
            wait(100);
        }
        return count() <= most;
    }
}
