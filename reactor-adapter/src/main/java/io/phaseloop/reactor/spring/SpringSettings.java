package io.phaseloop.reactor.spring;

import io.phaseloop.internal.config.Setting;
import io.phaseloop.internal.config.Settings;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Reads {@link Settings} from Spring's environment, with Boot's spellings and precedence. */
final class SpringSettings {
  private SpringSettings() {}

  /** The text of each setting that has one, by its name. */
  static Map<String, String> all(Environment environment) {
    Map<String, String> given = new HashMap<>();
    for (Setting<?> setting : Settings.all()) {
      String text = text(environment, setting);
      if (text != null) {
        given.put(setting.name(), text);
      }
    }
    return given;
  }

  static boolean isEnabled(Environment environment) {
    return Settings.ENABLED.parse(text(environment, Settings.ENABLED));
  }

  private static @Nullable String text(Environment environment, Setting<?> setting) {
    return Binder.get(environment).bind(setting.name(), String.class).orElse(null);
  }
}
