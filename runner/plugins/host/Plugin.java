package dev.weirgate.host;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.runtime.isolation.PluginClassLoader;

/** The plugin's classes, in Connect's own kind of class loader, and its config. */
record Plugin(ClassLoader loader, Map<String, String> config, boolean runsConverters) {
    /** A fault of the config. Its message starts with the key. */
    static final class Invalid extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Invalid(String message) {
            super(message);
        }
    }

    static Plugin of(JsonNode load) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (JsonNode path : load.get("classPath")) {
            urls.add(Path.of(path.asText()).toUri().toURL());
        }
        ClassLoader loader = new PluginClassLoader(urls.get(0), urls.toArray(URL[]::new), Host.class.getClassLoader());
        return new Plugin(loader, Host.texts(load.get("config")), load.get("runsConverters").asBoolean());
    }

    /** An instance of the class that a key of the config names. */
    <T> T make(String key, Class<T> kind) {
        String place = key.equals("connector.class") ? "class" : "config: " + key;
        if (config.get(key) == null) {
            throw new Invalid(place + ": it is missing; name a class");
        }
        return make(place, config.get(key).trim(), kind);
    }

    <T> T make(String place, String className, Class<T> kind) {
        try {
            Class<?> found = Class.forName(className, true, loader);
            if (!kind.isAssignableFrom(found)) {
                throw new Invalid("%s: %s is not a %s".formatted(place, className, kind.getSimpleName()));
            }
            return found.asSubclass(kind).getConstructor().newInstance();
        } catch (ClassNotFoundException absent) {
            throw new Invalid("%s: no artifact holds %s; give the class's full name, or add its artifact"
                    .formatted(place, className));
        } catch (ReflectiveOperationException | LinkageError error) {
            throw new Invalid("%s: %s cannot be loaded: %s".formatted(place, className, Log.describe(error)));
        }
    }

    /** The names in a key such as {@code transforms}. */
    List<String> list(String key) {
        return Arrays.stream(config.getOrDefault(key, "").split(","))
                .map(String::trim)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    /** Hands over the keys below {@code key}, but for ours, and blames {@code key} for what that throws. */
    void configure(String key, List<String> ours, Consumer<Map<String, String>> configure) {
        Map<String, String> below = new HashMap<>();
        config.forEach((name, value) -> {
            if (name.startsWith(key + ".")) {
                below.put(name.substring(key.length() + 1), value);
            }
        });
        below.keySet().removeAll(ours);
        try {
            configure.accept(below);
        } catch (RuntimeException error) {
            throw new Invalid("config: " + key + ": " + Log.describe(error));
        }
    }

    static void requireValid(List<ConfigValue> values) {
        List<String> faults = values.stream()
                .filter(value -> value != null && !value.errorMessages().isEmpty())
                .map(value -> value.name() + ": " + String.join(", ", value.errorMessages()))
                .sorted()
                .toList();
        if (!faults.isEmpty()) {
            throw new Invalid("config: " + String.join("; ", faults));
        }
    }
}
