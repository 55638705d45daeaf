package io.phaseloop.process;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.io.OutputStream;

/** Gives the failures of an output stream Node's codes. It blocks, and is for the pool. */
abstract class CodedOutput extends OutputStream {
  abstract OutputStream target() throws IOException;

  SystemException coded(IOException error) {
    return SystemException.from(error, "write");
  }

  @Override
  public final void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public final void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      OutputStream out = target();
      out.write(bytes, offset, length);
      out.flush();
    } catch (IOException e) {
      throw coded(e);
    }
  }
}
