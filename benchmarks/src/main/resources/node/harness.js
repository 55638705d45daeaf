
// Runs after a script that defines `cases`. A case takes its arguments and returns (or promises)
// { operations, batch }, where batch(done) does that many operations and then calls done.
// It may add warmUp(done), a shorter batch to warm up with.
// Arguments: warm-up ms, measured ms, the case's name, its arguments. Prints ns per operation.
(async () => {
  const [warmUpMillis, measuredMillis, name, ...rest] = process.argv.slice(2);
  const { operations, batch, warmUp = batch } = await cases[name](...rest);
  async function time(work, millis) {
    const start = performance.now();
    let batches = 0;
    do {
      await new Promise((done) => setImmediate(work, done));
      batches++;
    } while (performance.now() - start < millis);
    return ((performance.now() - start) * 1e6) / (batches * operations);
  }
  await time(warmUp, Number(warmUpMillis));
  process.stdout.write(`${await time(batch, Number(measuredMillis))}\n`, () => process.exit(0));
})();
