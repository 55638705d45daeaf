package io.phaseloop.bench.net;

/**
 * What a server is started to do. Every server program takes its name, then that of an {@link
 * AddOn}, and then the file that the service needs.
 */
enum Service {
  /** Sends back whatever it gets. */
  ECHO,
  /** Answers each request with {@link Payload#HELLO}, its type, its length and the date. */
  HELLO,
  /** The same over TLS, with the key store. */
  HELLO_TLS,
  /**
   * Serves the payload: {@code /file} from the file, {@code /memory} from one block, and {@code
   * /fresh} from a new copy of that block each time. Any other path is an upload, and is answered
   * with its {@link Receipt}. Under {@code /piped}, phaseloop reads it with a pipe in place of a
   * data listener. phaseloop and Node also serve the file through gzip, as {@code /gzip}.
   */
  TRANSFER,
  /** The same over TLS. The key store is a further argument. */
  TRANSFER_TLS
}
