'use strict';
// The twins of JobBench, Passes and Pbkdf2Bench, through callbacks.
const crypto = require('node:crypto');
const fs = require('node:fs');
const { pipeline } = require('node:stream');
const zlib = require('node:zlib');
const TRIPS = 8192;
const SMALL_FILE_BYTES = 4096;

// Each chunk is a trip to the pool, so Node is given large ones.
const CHUNK_BYTES = 256 << 10;

function check(error, result, expected) {
  if (error || result !== expected) throw error ?? new Error(`${result} in place of ${expected}`);
}

function trips(inFlight, directory, call, checkAnswer) {
  const files = fs.readdirSync(directory).map((name) => `${directory}/${name}`);
  return {
    operations: TRIPS,
    batch(done) {
      let started = 0;
      let answered = 0;
      const startOne = () => call(files[started++ % files.length], answer);
      function answer(error, value) {
        checkAnswer(error, value);
        if (++answered === TRIPS) done();
        else if (started < TRIPS) startOne();
      }
      while (started < Number(inFlight)) startOne();
    },
  };
}

// A pass takes a file and a callback for its error and its result.
const passes = (pass) => (warmUpFile, warmUpResult, file, result) => {
  const over = (path, expected) => (done) => pass(path, (error, found) => {
    check(error, found, Number(expected));
    done();
  });
  return { operations: 1, warmUp: over(warmUpFile, warmUpResult), batch: over(file, result) };
};

const read = (file) => fs.createReadStream(file, { highWaterMark: CHUNK_BYTES });

const cases = {
  // JavaScript has no empty job. A read of the null device is a trip with next to no work.
  emptyJob(inFlight, directory) {
    const byte = Buffer.alloc(1);
    const fd = fs.openSync(require('node:os').devNull);
    const call = (_, answer) => fs.read(fd, byte, 0, 1, null, answer);
    return trips(inFlight, directory, call, (error, count) => check(error, count, 0));
  },
  readFile: (inFlight, directory) => trips(inFlight, directory, fs.readFile,
    (error, bytes) => check(error, bytes?.length, SMALL_FILE_BYTES)),
  stat: (inFlight, directory) => trips(inFlight, directory, fs.stat,
    (error, stats) => check(error, stats?.size, SMALL_FILE_BYTES)),
  stream: passes((file, done) => {
    let crc = 0;
    read(file)
      .on('data', (chunk) => { crc = zlib.crc32(chunk, crc); })
      .on('close', () => done(null, crc));
  }),
  hash: passes((file, done) => {
    const hash = crypto.createHash('sha256');
    read(file)
      .on('data', (chunk) => hash.update(chunk))
      .on('close', () => done(null, hash.digest().readUInt32BE()));
  }),
  gzip: passes((file, done) => {
    const output = `${file}.out`;
    if (fs.existsSync(output)) fs.unlinkSync(output);
    const gzip = zlib.createGzip({ level: 1, chunkSize: 64 << 10 });
    pipeline(read(file), gzip, fs.createWriteStream(output), (error) => done(error, 0));
  }),
  pbkdf2: (iterations, keyStart) => ({
    operations: 1,
    batch: (done) => crypto.pbkdf2('password', 'salt', Number(iterations), 32, 'sha256',
      (error, key) => {
        check(error, key?.readInt32BE(), Number(keyStart));
        done();
      }),
  }),
};
