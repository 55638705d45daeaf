'use strict';
// The twins of AwaitBench.
const AWAITS = 100_000;

async function sum(awaits) {
  let total = 0;
  for (let i = 0; i < awaits; i++) total += await Promise.resolve(1);
  return total;
}

const sums = (functions) => () => ({
  operations: AWAITS,
  batch: (done) => Promise.all(Array.from({ length: functions }, () => sum(AWAITS / functions))).then(done),
});

const cases = { alone: sums(1), inTurns: sums(2) };
