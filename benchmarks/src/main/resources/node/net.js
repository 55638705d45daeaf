// Node's side of the network tables. Service.java has the arguments and says what each one does.
const fs = require('node:fs');
const { crc32, createGzip } = require('node:zlib');
const { pipeline } = require('node:stream');
const [service, , file, keyStore] = process.argv.slice(1);
const HELLO = 'Hello, World!';
const BLOCK_BYTES = 64 << 10;

function hello(request, response) {
  response.writeHead(200, ['Content-Type', 'text/plain', 'Content-Length', HELLO.length]);
  response.end(HELLO);
}

function transfer() {
  const { size } = fs.statSync(file);
  const block = Buffer.alloc(BLOCK_BYTES);
  fs.readSync(fs.openSync(file), block);
  function send(response, next) {
    let left = size / BLOCK_BYTES;
    response.setHeader('Content-Length', size);
    function fill() {
      while (left > 0) {
        left--;
        if (!response.write(next())) return;
      }
      response.end();
    }
    response.on('drain', fill);
    fill();
  }
  return (request, response) => {
    if (request.url.startsWith('/file')) {
      // Large reads are Node's fastest, and small ones hold the least for a client that stalls.
      const highWaterMark = request.url.endsWith('?stalled') ? BLOCK_BYTES : 1 << 20;
      response.setHeader('Content-Length', size);
      const source = fs.createReadStream(file, { highWaterMark });
      response.on('close', () => source.destroy());
      source.pipe(response);
    } else if (request.url === '/gzip') {
      pipeline(fs.createReadStream(file), createGzip(), response, () => {});
    } else if (request.url === '/memory') {
      send(response, () => block);
    } else if (request.url.startsWith('/fresh')) {
      send(response, () => Buffer.from(block));
    } else {
      let bytes = 0;
      let crc = 0;
      request.on('data', (chunk) => {
        bytes += chunk.length;
        crc = crc32(chunk, crc);
      });
      request.on('end', () => response.end(`${bytes} ${crc}`));
    }
  };
}

// With no keep-alive timeout, Node spares itself a header and a timer for each request.
const options = { keepAliveTimeout: 0 };
const secure = (store) => ({ ...options, pfx: fs.readFileSync(store), passphrase: 'benchmark' });
const server = {
  ECHO: () =>
    require('node:net').createServer({ noDelay: true }, (socket) =>
      socket.on('error', () => {}).pipe(socket)),
  HELLO: () => require('node:http').createServer(options, hello),
  HELLO_TLS: () => require('node:https').createServer(secure(file), hello),
  TRANSFER: () => require('node:http').createServer(options, transfer()),
  TRANSFER_TLS: () => require('node:https').createServer(secure(keyStore), transfer()),
}[service]();
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(`${server.address().port}`));

process.stdin.on('end', () => process.exit(0));
process.stdin.on('data', () => {
  // The second collection sees the buffers that the first has freed.
  gc();
  gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`${heapUsed} ${external}`);
});
