package io.phaseloop;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SystemExceptionTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bind(..) failed with error(-98): Address already in use          | EADDRINUSE
          recvAddress(..) failed with error(-104): Connection reset by peer | ECONNRESET
          Connection refused: localhost/127.0.0.1:1                        | ECONNREFUSED
          Broken pipe                                                      | EPIPE
          Too many open files                                              | EMFILE
          Too many open files in system                                    | ENFILE
          Cannot run program "broken pipe": error=13, Permission denied    | EACCES
          CreateProcess error=2, The system cannot find the file specified | ENOENT
          There is not enough space on the disk                            | ENOSPC
          """)
  void systemsWordsGiveTheCode(String message, String code) {
    assertThat(SystemException.from(new IOException(message), "x").code()).isEqualTo(code);
  }

  @Test
  void classDecidesWhereTheWordsDoNot() {
    assertThat(
            Stream.of(
                    new NoSuchFileException("is a directory"),
                    new UncheckedIOException(new NoSuchFileException("f")),
                    new ConnectException("Verbindungsaufbau abgelehnt"),
                    new FileSystemException("broken pipe"))
                .map(cause -> SystemException.from(cause, "x").code()))
        .containsExactly("ENOENT", "ENOENT", "ECONNREFUSED", "UNKNOWN");
  }

  @Test
  void messageNamesTheAddressAndKeepsUnknownWords() {
    IOException cause = new IOException("Gremlins");
    InetSocketAddress address = InetSocketAddress.createUnresolved("::1", 80);

    SystemException error = SystemException.from(cause, "connect").withAddress(address);

    assertThat(error).hasMessage("UNKNOWN: Gremlins, connect [::1]:80").cause().isSameAs(cause);
    assertThat(error.address()).contains(address);
    assertThat(SystemException.from(error, "other")).isSameAs(error);
  }
}
