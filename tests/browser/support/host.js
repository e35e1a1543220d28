// A static host on loopback, with the faults that real ones have.

import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * Serves each folder of `mounts` under its path prefix, until `t` ends.
 * `replies` maps the end of a path to a body that is sent in place of the file.
 * `intercept` sees each request first, and may answer it.
 */
export async function host(t, mounts, options = {}) {
  const { cors = true, corsOnErrors = true, ranges = true, replies = {}, intercept } = options;
  const requests = [];
  const gates = new Set();
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://host").pathname).replace(/\/$/, "/index.html");
    requests.push(path);
    for (const gate of gates) await gate(path);
    response.setHeader("cache-control", "no-store");
    if (cors) response.setHeader("access-control-allow-origin", "*");
    intercept?.(request, response);
    if (response.writableEnded) return;
    const reply = Object.entries(replies).find(([end]) => path.endsWith(end));
    if (reply) return response.end(reply[1]);
    const [prefix, folder] = Object.entries(mounts).find(([prefix]) => path.startsWith(prefix)) ?? [];
    const file = folder && join(folder, path.slice(prefix.length));
    if (!corsOnErrors && !existsSync(file)) response.removeHeader("access-control-allow-origin");
    sendFile(file, ranges ? request.headers.range : undefined, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve).unref());
  t.after(() => server.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Keeps matching requests waiting until `release`. `reached` resolves with the first of them. */
    hold(pattern) {
      let open;
      let reach;
      const opened = new Promise((resolve) => (open = resolve));
      const reached = new Promise((resolve) => (reach = resolve));
      gates.add((path) => {
        if (!pattern.test(path)) return;
        reach(path);
        return opened;
      });
      return { reached, release: open };
    },
  };
}

function sendFile(file, range, response) {
  const stats = file && statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return response.writeHead(404).end("Not found");
  const [, first, last] = range?.match(/^bytes=(\d*)-(\d*)$/) ?? [];
  const start = first === "" ? Math.max(stats.size - Number(last), 0) : Number(first ?? 0);
  const end = Math.min(first && last ? Number(last) : Infinity, stats.size - 1);
  response.writeHead(range ? 206 : 200, {
    "content-type": TYPES[extname(file)] ?? "application/octet-stream",
    "content-length": end - start + 1,
    ...(range && { "content-range": `bytes ${start}-${end}/${stats.size}` }),
  });
  if (stats.size === 0) return response.end();
  createReadStream(file, { start, end }).pipe(response);
}
