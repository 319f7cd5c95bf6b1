package dev.weirgate.host;

import java.util.Objects;
import org.apache.kafka.connect.source.SourceRecord;

/** Transforms and encodes the records of one task into a frame. */
final class Shipper implements AutoCloseable {
    private static final int FULL_BYTES = 200 * 1024;
    private static final int FULL_RECORDS = 2048;

    private static final byte DESTINATION = 0;
    private static final byte GOOD = 1;
    private static final byte BAD = 2;
    private static final byte END = 3;

    private final Frame frame = new Frame(Frame.RECORDS);
    private final long claim;
    private final String defaultTopic;
    private final Transforms transforms;
    private final Encoder encoder;
    private String topic;
    private Integer partition;
    private int records;

    Shipper(Plugin plugin, long claim) {
        this.claim = claim;
        defaultTopic = plugin.config().get("name");
        transforms = new Transforms(plugin);
        encoder = new Encoder(plugin);
        frame.putLong(claim);
    }

    boolean isFull() {
        return frame.size() >= FULL_BYTES || records >= FULL_RECORDS;
    }

    /** If this throws, the frame is as it was. */
    void add(long number, SourceRecord polled, long now) {
        int start = frame.size();
        try {
            SourceRecord record = transforms.apply(polled);
            if (record != null) {
                begin(GOOD, number, record, now);
                encoder.write(record, frame);
            }
        } catch (BadRecord bad) {
            rewind(start);
            begin(BAD, number, polled, now);
            encoder.writeRefused(polled, frame);
            frame.putText(bad.getMessage());
            frame.putText(Log.describe(bad.getCause()));
        } catch (RuntimeException retriable) {
            rewind(start);
            throw retriable;
        }
        records++;
    }

    /** {@code next} is the number of the first record that is not in the frame. */
    void send(Link link, long next) {
        frame.write(END);
        frame.putLong(next);
        link.send(frame);
        frame.clear();
        frame.putLong(claim);
        topic = null;
        records = 0;
    }

    private void begin(byte kind, long number, SourceRecord record, long now) {
        String wanted = Objects.requireNonNullElse(record.topic(), defaultTopic);
        if (!wanted.equals(topic) || !Objects.equals(record.kafkaPartition(), partition)) {
            topic = wanted;
            partition = record.kafkaPartition();
            frame.write(DESTINATION);
            frame.putText(topic);
            frame.putInt(partition == null ? -1 : partition);
        }
        frame.write(kind);
        frame.putLong(number);
        frame.putLong(record.timestamp() == null ? now : record.timestamp());
    }

    private void rewind(int size) {
        frame.truncate(size);
        topic = null;
    }

    @Override
    public void close() {
        transforms.close();
        encoder.close();
    }
}
