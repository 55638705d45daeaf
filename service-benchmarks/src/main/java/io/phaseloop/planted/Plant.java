package io.phaseloop.planted;

import io.phaseloop.monitor.StallTable;

/** A URL whose handler stalls, with a part of the method and the route that should name it. */
record Plant(String title, String url, String method, String route) {
  boolean isMethodOf(StallTable.Row row) {
    return row.method() != null && row.method().contains(method);
  }
}
