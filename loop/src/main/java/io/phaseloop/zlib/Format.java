package io.phaseloop.zlib;

/** What surrounds the deflate data. */
enum Format {
  /** RFC 1952. */
  GZIP,
  /** RFC 1950. */
  ZLIB,
  /** Nothing. */
  RAW
}
