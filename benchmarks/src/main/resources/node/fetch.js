// Arguments: the URL, its text, the calls at a time, the seconds of warm-up and of measurement.
// Prints the calls per second of this process's CPU time.
const [url, expected, atATime, warmUpSeconds, measuredSeconds] = process.argv.slice(1);

async function callFor(seconds) {
  let calls = 0;
  const before = process.cpuUsage();
  const end = performance.now() + seconds * 1000;
  async function caller() {
    while (performance.now() < end) {
      const text = await (await fetch(url)).text();
      if (text !== expected) throw new Error(`The answer is ${text}`);
      calls++;
    }
  }
  await Promise.all(Array.from({ length: Number(atATime) }, caller));
  const { user, system } = process.cpuUsage(before);
  return calls / ((user + system) / 1e6);
}

callFor(warmUpSeconds)
  .then(() => callFor(measuredSeconds))
  .then(console.log);
