'use strict';
// The twins of StageBench: the same default marks, and stages that call back at once.
const { PassThrough, Readable, Transform, Writable, pipeline } = require('node:stream');
const CHUNKS = 20_000;

function piped({ objectMode, chunk, stages, amount, expected }) {
  return {
    operations: CHUNKS,
    batch(done) {
      let index = 0;
      let sum = 0;
      const source = new Readable({
        objectMode,
        read() {
          while (index < CHUNKS) {
            if (!this.push(chunk(index++))) return;
          }
          this.push(null);
        },
      });
      const sink = new Writable({
        objectMode,
        write(each, _, next) {
          sum += amount(each);
          next();
        },
      });
      pipeline(source, ...stages(), sink, (error) => {
        if (error || sum !== expected) throw error ?? new Error(`${sum} in place of ${expected}`);
        done();
      });
    },
  };
}

const transforms = [
  (item, _, next) => next(null, { value: item.value + 1 }),
  (item, _, next) => next(null, { value: item.value * 2 }),
  (item, _, next) => next(null, { value: item.value - 1 }),
];

const cases = {
  objects: () => piped({
    objectMode: true,
    chunk: (value) => ({ value }),
    stages: () => transforms.map((transform) => new Transform({ objectMode: true, transform })),
    amount: (item) => item.value,
    expected: CHUNKS * CHUNKS,
  }),
  bytes(size) {
    const bytes = Buffer.alloc(Number(size));
    return piped({
      objectMode: false,
      chunk: () => bytes,
      stages: () => [new PassThrough(), new PassThrough(), new PassThrough()],
      amount: (each) => each.length,
      expected: CHUNKS * bytes.length,
    });
  },
};
