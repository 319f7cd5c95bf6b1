package dev.weirgate.host;

import java.io.IOException;
import java.net.MalformedURLException;

/** A record that a transform or a converter refuses. The message quotes nothing of it, though its cause may. */
final class BadRecord extends Exception {
    private static final long serialVersionUID = 1L;
    private static final int MOST_CAUSES = 8;

    private BadRecord(String message, Exception cause) {
        super(message, cause);
    }

    /** Throws the error on if it is no fault of the record. */
    static BadRecord unlessRetriable(String who, RuntimeException error) {
        if (isRetriable(error)) {
            throw error;
        }
        // A converter whose schema registry is away blames the data, and keeps the real cause inside.
        Throwable cause = error.getCause();
        for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++) {
            if (isRetriable(cause) || isOfTheNetwork(cause)) {
                throw new org.apache.kafka.connect.errors.RetriableException(who + " cannot reach a server", cause);
            }
            cause = cause.getCause();
        }
        return new BadRecord(who + " threw " + error.getClass().getSimpleName(), error);
    }

    /** Not all of java.net is: a record may hold a malformed URL. */
    private static boolean isOfTheNetwork(Throwable error) {
        return error instanceof IOException
                && !(error instanceof MalformedURLException)
                && error.getClass().getName().matches("javax?\\.net\\..*");
    }

    static boolean isRetriable(Throwable error) {
        return error instanceof org.apache.kafka.connect.errors.RetriableException
                || error instanceof org.apache.kafka.common.errors.RetriableException;
    }
}
