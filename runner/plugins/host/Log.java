package dev.weirgate.host;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Writes the log as JSON lines, for the runner to hide credentials in and pass on. SLF4J ends up here too. */
final class Log extends Handler {
    private static final int MOST_CAUSES = 4;

    private final PrintStream output =
            new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8);
    private final SimpleFormatter formatter = new SimpleFormatter();

    static void start() {
        LogManager.getLogManager().reset();
        Logger root = Logger.getLogger("");
        // Below this level, plugins log their records.
        root.setLevel(Level.INFO);
        root.addHandler(new Log());
    }

    /** An error and its causes, on one line. */
    static String describe(Throwable error) {
        StringJoiner text = new StringJoiner(", caused by ");
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++) {
            text.add(cause.getClass().getSimpleName() + (cause.getMessage() == null ? "" : ": " + cause.getMessage()));
            cause = cause.getCause();
        }
        return text.toString().replace('\n', ' ');
    }

    @Override
    public void publish(LogRecord entry) {
        StringWriter message = new StringWriter().append(formatter.formatMessage(entry));
        if (entry.getThrown() != null) {
            entry.getThrown().printStackTrace(new PrintWriter(message.append('\n')));
        }
        output.println(Link.JSON.createObjectNode()
                .put("level", entry.getLevel().getName())
                .put("logger", Objects.toString(entry.getLoggerName(), ""))
                .put("message", message.toString()));
    }

    @Override
    public void flush() {
        output.flush();
    }

    @Override
    public void close() {
        flush();
    }
}
