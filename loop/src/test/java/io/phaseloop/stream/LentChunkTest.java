package io.phaseloop.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class LentChunkTest extends StreamFixture {
  @Test
  void aBorrowingSinkGetsTheSourcesOwnMemoryForTheCall() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          source.pipeTo(new Borrower(Use.READ));
          later(() -> source.offer("a"), () -> source.offer("b"));
        });

    expect("lent a, returned a, lent b, returned b");
  }

  @Test
  void aSinkThatDoesNotBorrowMayKeepItsChunks() {
    List<ByteBuffer> kept = new ArrayList<>();

    Loop.run(
        loop -> {
          Lender source = new Lender();
          source.pipeTo(WritableStream.<ByteBuffer>of(kept::add));
          assertThat(source.canLend()).isFalse();
          later(() -> source.offer("a"), () -> source.offer("b"));
        });

    assertThat(kept).map(StreamFixture::text).containsExactly("a", "b");
  }

  @Test
  void aListenerAddedToThePipedStreamMayKeepEveryLaterChunk() {
    List<ByteBuffer> kept = new ArrayList<>();

    Loop.run(
        loop -> {
          Lender source = new Lender();
          source.pipeTo(new Borrower(Use.READ));
          later(
              () -> source.offer("a"),
              () -> source.onData(kept::add),
              () -> source.offer("b"),
              () -> source.offer("c"));
        });

    assertThat(kept).map(StreamFixture::text).containsExactly("b", "c");
    expect("lent a, returned a, returned b, own b, returned c, own c");
  }

  @Test
  void aChunkThatMustWaitInEitherBufferIsCopiedAndKeepsItsTurn() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          Borrower sink = new Borrower(Use.READ);
          source.pipeTo(sink);
          later(
              source::pause,
              () -> source.offer("a"),
              () -> {
                source.resume();
                source.offer("b");
              },
              sink::cork,
              () -> source.offer("c"),
              sink::uncork,
              () -> source.offer("d"));
        });

    expect("returned a, returned b, own a, own b, returned c, own c, lent d, returned d");
  }

  @Test
  void aRetainedChunkIsReturnedOnceWhenItIsReleased() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          Borrower sink = new Borrower(Use.RETAIN);
          source.pipeTo(sink);
          later(() -> source.offer("a"), sink::finishWrite, () -> sink.loan.release());
        });

    expect("lent a, wrote a, returned a");
  }

  @Test
  void retainCopiesAChunkThatIsLentForTheCallOnly() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          Borrower sink = new Borrower(Use.RETAIN);
          source.pipeTo(sink);
          byte[] memory = {'a'};
          later(() -> source.lend(ByteBuffer.wrap(memory)), () -> memory[0] = '!');
          later(sink::finishWrite);
        });

    expect("lent a, wrote a");
  }

  @Test
  void aLoanCannotBeExtendedOnceItHasEnded() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          Borrower sink = new Borrower(Use.READ);
          source.pipeTo(sink);
          later(
              () -> source.offer("a"),
              () -> assertThatThrownBy(sink.loan::retain).hasMessageContaining("inside doWrite"));
        });
  }

  @Test
  void theSourceIsNotReadWhileItsBorrowerIsFull() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          Borrower sink = new Borrower(Use.RETAIN);
          source.pipeTo(sink);
          later(
              () -> log("room " + source.offer("full")),
              () -> log("reads " + source.reads),
              sink::finishWrite,
              () -> log("reads " + source.reads));
        });

    expect("lent full, room false, reads 1, wrote full, returned full, reads 2");
  }

  @Test
  void aBorrowerThatThrowsFailsThePipeAndReturnsTheChunk() {
    Loop.run(
        loop -> {
          Lender source = new Lender();
          outcome(source.pipeTo(new Borrower(Use.THROW)));
          later(() -> source.offer("a"));
        });

    expect("lent a, returned a, failed X");
  }

  @Test
  void aWeigherThatThrowsFailsThePipeAsItDoesForAPushedChunk() {
    HighWaterMark<ByteBuffer> broken =
        HighWaterMark.weighed(
            4,
            chunk -> {
              throw failure;
            });

    Loop.run(
        loop -> {
          Lender source = new Lender();
          outcome(source.pipeTo(new Borrower(Use.READ, broken)));
          later(() -> log("room " + source.offer("a")));
        });

    expect("room false, failed X");
  }

  /** Spoils each chunk's memory as soon as it has it back. */
  private final class Lender extends Source<ByteBuffer> {
    Lender() {
      super(HighWaterMark.bytes());
    }

    boolean offer(String text) {
      byte[] memory = text.getBytes(UTF_8);
      return lend(
          ByteBuffer.wrap(memory),
          () -> {
            log("returned " + text);
            Arrays.fill(memory, (byte) '!');
          });
    }
  }

  private enum Use {
    READ,
    RETAIN,
    THROW
  }

  private final class Borrower extends AbstractWritableStream<ByteBuffer> {
    private final Use use;
    LentChunk loan;
    private ByteBuffer retained;
    private Callback written;

    Borrower(Use use) {
      this(use, HighWaterMark.bytes(4));
    }

    Borrower(Use use, HighWaterMark<ByteBuffer> mark) {
      super(mark);
      this.use = use;
    }

    @Override
    protected boolean borrowsChunks() {
      return true;
    }

    @Override
    protected void doWrite(ByteBuffer chunk, Callback done) {
      loan = lentChunk();
      log((loan == null ? "own " : "lent ") + text(chunk));
      switch (use) {
        case READ -> done.done();
        case THROW -> throw failure;
        case RETAIN -> {
          retained = loan.retain();
          written = done;
        }
      }
    }

    void finishWrite() {
      log("wrote " + text(retained));
      loan.release();
      written.done();
    }
  }
}
