package dev.weirgate.host;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** The socket to the runner, which is standard input. The runner's protocol.rs describes what crosses it. */
final class Link {
    static final ObjectMapper JSON = new ObjectMapper();

    /** How many frames of records may wait in the runner. This is how a slow sink slows the polling. */
    private static final int FRAMES_AHEAD = 4;

    private final DataInputStream input =
            new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
    private final OutputStream output = new FileOutputStream(FileDescriptor.in);
    private final Semaphore frames = new Semaphore(FRAMES_AHEAD, true);

    Link() {
        System.setIn(InputStream.nullInputStream());
    }

    JsonNode receive() throws IOException {
        byte[] order = new byte[input.readInt()];
        input.readFully(order);
        return JSON.readTree(order);
    }

    void send(String type, Map<String, ?> fields) {
        Map<String, Object> message = new HashMap<>(fields);
        message.put("type", type);
        Frame frame = new Frame(Frame.MESSAGE);
        try {
            frame.write(JSON.writeValueAsBytes(message));
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
        send(frame);
    }

    synchronized void send(Frame frame) {
        try {
            frame.writeTo(output);
        } catch (IOException gone) {
            Runtime.getRuntime().halt(0);
        }
    }

    void grantFrame() {
        frames.release();
    }

    /** Whether a frame of records may be sent, after a short wait for leave. */
    boolean takeFrame() throws InterruptedException {
        return frames.tryAcquire(100, TimeUnit.MILLISECONDS);
    }

    void fail(String who, Throwable error) {
        LoggerFactory.getLogger(Link.class).error("{} failed", who, error);
        fail(who + " failed: " + Log.describe(error));
    }

    /** Tells the runner why, and ends the process. */
    void fail(String cause) {
        send("failed", Map.of("cause", cause));
        Runtime.getRuntime().halt(1);
    }
}
