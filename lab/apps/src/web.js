// What the Node programs share. LOG_FORMAT is pino or plain.
const http = require('http');
const env = process.env;
process.on('SIGTERM', () => process.exit(0));

function log(level, msg, fields = {}) {
  if (env.LOG_FORMAT === 'pino') {
    console.log(JSON.stringify({level: {info: 30, warn: 40, error: 50}[level], time: Date.now(), ...fields, msg}));
  } else {
    console.log(`${level}: ${msg}`, ...(fields.err ? [fields.err.stack] : []));
  }
}

const call = (url, ms = 5000) => new Promise((resolve, reject) => {
  const request = http.get(url, answer => {
    answer.resume();
    answer.statusCode < 400 ? resolve('ok') : reject(new Error(`${url} answered ${answer.statusCode}`));
  });
  const timer = setTimeout(() => request.destroy(new Error(`timeout of ${ms}ms exceeded calling ${url}`)), ms);
  request.on('error', reject).on('close', () => clearTimeout(timer));
});

const serve = view => http.createServer(async (request, response) => {
  const began = Date.now();
  let body = '';
  try {
    body = await view(request.url);
  } catch (error) {
    log('error', 'request errored', {err: {message: error.message, stack: error.stack.split('\n', 3).join('\n')}});
    response.statusCode = 502;
  }
  response.end(JSON.stringify(body));
  log('info', `${request.method} ${request.url} ${response.statusCode} ${Date.now() - began}ms`);
}).listen(8080, () => log('info', 'server started on port 8080'));

module.exports = {log, serve, call, env};
