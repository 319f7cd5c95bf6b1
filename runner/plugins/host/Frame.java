package dev.weirgate.host;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A growing buffer that goes to the runner in one piece: its length, its kind, then its contents. */
final class Frame extends OutputStream {
    static final byte MESSAGE = 0;
    static final byte RECORDS = 1;

    private static final int HEAD = Integer.BYTES + 1;
    private static final int NULL = -1;

    private ByteBuffer buffer = ByteBuffer.allocate(1024);

    Frame(byte kind) {
        buffer.putInt(0).put(kind);
    }

    int size() {
        return buffer.position();
    }

    void truncate(int size) {
        buffer.position(size);
    }

    void clear() {
        truncate(HEAD);
    }

    @Override
    public void write(int value) {
        room(1).put((byte) value);
    }

    @Override
    public void write(byte[] bytes, int start, int length) {
        room(length).put(bytes, start, length);
    }

    void putInt(int value) {
        room(Integer.BYTES).putInt(value);
    }

    void putLong(long value) {
        room(Long.BYTES).putLong(value);
    }

    /** The length, or -1 for null, and then the bytes. */
    void putBytes(byte[] bytes) {
        putInt(bytes == null ? NULL : bytes.length);
        if (bytes != null) {
            write(bytes, 0, bytes.length);
        }
    }

    void putText(String text) {
        putBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Starts bytes whose length is not known yet. The result is for {@link #endBytes}. */
    int beginBytes() {
        putInt(0);
        return size();
    }

    void endBytes(int start) {
        buffer.putInt(start - Integer.BYTES, size() - start);
    }

    void writeTo(OutputStream output) throws IOException {
        endBytes(Integer.BYTES);
        output.write(buffer.array(), 0, size());
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(Math.max(buffer.capacity() * 2, size() + bytes)).put(buffer.flip());
        }
        return buffer;
    }
}
