package dev.weirgate.host;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/** The config's {@code transforms}, each behind its predicate. */
final class Transforms implements AutoCloseable {
    private record Stage(String name, Transformation<SourceRecord> change, Predicate<SourceRecord> when, boolean not) {
    }

    private final List<Stage> stages = new ArrayList<>();

    @SuppressWarnings("unchecked") // A class that is loaded by name has no type arguments.
    Transforms(Plugin plugin) {
        for (String name : plugin.list("transforms")) {
            String key = "transforms." + name;
            Transformation<SourceRecord> change = plugin.make(key + ".type", Transformation.class);
            plugin.configure(key, List.of("predicate", "negate"), change::configure);
            String condition = plugin.config().get(key + ".predicate");
            Predicate<SourceRecord> when = null;
            if (condition != null) {
                when = plugin.make("predicates." + condition + ".type", Predicate.class);
                plugin.configure("predicates." + condition, List.of(), when::configure);
            }
            String negate = plugin.config().getOrDefault(key + ".negate", "false").trim();
            if (!negate.matches("(?i)true|false")) {
                throw new Plugin.Invalid("config: " + key + ".negate: write true or false");
            }
            stages.add(new Stage("the transform " + name, change, when, Boolean.parseBoolean(negate)));
        }
    }

    /** Null if a transform filters the record out. */
    SourceRecord apply(SourceRecord polled) throws BadRecord {
        SourceRecord changed = polled;
        for (Stage stage : stages) {
            try {
                if (changed != null && (stage.when() == null || stage.when().test(changed) != stage.not())) {
                    changed = stage.change().apply(changed);
                }
            } catch (RuntimeException error) {
                throw BadRecord.unlessRetriable(stage.name(), error);
            }
        }
        return changed;
    }

    @Override
    public void close() {
        for (Stage stage : stages) {
            Utils.closeQuietly(stage.change(), stage.name());
            Utils.closeQuietly(stage.when(), stage.name());
        }
    }
}
