// The twin of LoopHandlers.
const HELLO = 'Hello, World!';
const held = [];
const step = (pending) => (pending ? new Promise((done) => setImmediate(done)) : Promise.resolve());

function suspendMany() {
  const addOne = async (value) => (await value) + 1;
  for (let i = 0; i < 100_000; i++) addOne(new Promise((resolve) => held.push(resolve)));
}

// With no keep-alive timeout, Node spares itself a header and a timer for each request.
const server = require('node:http').createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  if (request.url === '/suspend') suspendMany();
  const pending = request.url === '/pending';
  await step(pending);
  await step(pending);
  await step(pending);
  response.writeHead(200, ['Content-Type', 'text/plain', 'Content-Length', HELLO.length]);
  response.end(HELLO);
});
server.listen({ port: 0, host: '127.0.0.1' }, () => console.log(`${server.address().port}`));

process.stdin.on('end', () => process.exit(0));
process.stdin.on('data', () => {
  gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`${heapUsed} ${external}`);
});
