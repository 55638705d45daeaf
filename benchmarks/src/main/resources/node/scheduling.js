'use strict';
// The twins of ChainBench and TimerBench.
const STEPS = 100_000;
const LINKS = 100;
const PENDING = 50_000;

function repeat(times, step) {
  return {
    operations: STEPS,
    batch(done) {
      let left = times;
      const next = () => (left-- > 0 ? step(next) : done());
      next();
    },
  };
}

function advance(counter) {
  counter.count++;
  return counter;
}

function promises(link) {
  return repeat(STEPS / LINKS, (next) => {
    let chain = Promise.resolve({ count: 0 });
    for (let i = 1; i < LINKS; i++) chain = chain.then(link);
    chain.then(() => void next());
  });
}

function timers(option, round) {
  const never = () => {};
  const delays = Array.from({ length: PENDING }, () =>
    option === 'jittered=true' ? 30_000 + Math.floor(Math.random() * 60_000) : 60_000);
  const pending = delays.map((delay) => setTimeout(never, delay));
  return {
    operations: PENDING,
    batch(done) {
      round(pending, delays, never);
      done();
    },
  };
}

const cases = {
  ticks: () => repeat(STEPS, (next) => process.nextTick(next)),
  immediates: () => repeat(STEPS, (next) => setImmediate(next)),
  mixed: () => repeat(STEPS / 4, (next) => process.nextTick(() =>
    queueMicrotask(() => Promise.resolve().then(() => void setImmediate(next))))),
  fire: () => ({
    operations: PENDING,
    batch(done) {
      const nothing = () => {};
      for (let i = 1; i < PENDING; i++) setTimeout(nothing, 1);
      setTimeout(done, 1);
    },
  }),
  promises: () => promises(advance),
  composedPromises: () => promises((value) => Promise.resolve(advance(value))),
  resolvedPromises: () => ({
    operations: STEPS,
    batch(done) {
      const step = (value) => {
        if (advance(value).count < STEPS) Promise.resolve(value).then(step);
        else done();
        return value;
      };
      Promise.resolve({ count: 0 }).then(step);
    },
  }),
  replaceOldest: (option) => timers(option, (pending, delays, never) => {
    for (let i = 0; i < PENDING; i++) {
      clearTimeout(pending[i]);
      pending[i] = setTimeout(never, delays[i]);
    }
  }),
  cancelNewest: (option) => timers(option, (pending, delays, never) => {
    for (let i = 0; i < PENDING; i++) clearTimeout(setTimeout(never, delays[i]));
  }),
};
