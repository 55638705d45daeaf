package io.phaseloop.tck.order;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** One op of a scenario: a JSON array of its name and its operands, which count from 1. */
record Op(JsonNode json) {
  /** Reads a callback. */
  static List<Op> listOf(JsonNode ops) {
    if (!ops.isArray()) {
      throw new ScenarioException("expected a list of ops, not " + brief(ops));
    }
    return ops.valueStream().map(Op::new).toList();
  }

  String name() {
    return text(0);
  }

  String text(int index) {
    return operand(index, JsonNode::isTextual, "a string").textValue();
  }

  int count(int index) {
    return operand(index, JsonNode::isInt, "a whole number").intValue();
  }

  Duration millis(int index) {
    return Duration.ofNanos(
        (long) (operand(index, JsonNode::isNumber, "a number").asDouble() * 1e6));
  }

  List<Op> ops(int index) {
    return listOf(operand(index, JsonNode::isArray, "a list of ops"));
  }

  List<String> names(int index) {
    return operand(index, JsonNode::isArray, "a list of names")
        .valueStream()
        .map(JsonNode::asText)
        .toList();
  }

  ScenarioException malformed(String problem) {
    return new ScenarioException(problem + " in " + brief(json));
  }

  private JsonNode operand(int index, Predicate<JsonNode> fits, String expected) {
    JsonNode operand = json.path(index);
    if (!fits.test(operand)) {
      throw malformed("expected " + expected + " at index " + index);
    }
    return operand;
  }

  private static String brief(JsonNode node) {
    String text = node.toString();
    return text.length() <= 80 ? text : text.substring(0, 80) + "...";
  }
}
