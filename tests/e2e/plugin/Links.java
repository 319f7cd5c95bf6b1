package example;

import java.net.URI;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Refuses every record for a malformed URL, and quotes its token in doing so. */
public final class Links implements Transformation<SourceRecord> {
    private Object token;

    @Override
    public void configure(Map<String, ?> config) {
        token = config.get("token");
    }

    @Override
    public SourceRecord apply(SourceRecord record) {
        URI.create("no link?token=" + token);
        return record;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void close() {
        token = null;
    }
}
