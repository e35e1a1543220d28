// Where the package's other files are. Each URL is spelled out, which is how bundlers find the files to copy.

export function asset(name: string): URL {
  const urls: Record<string, URL> = {
    "chart.js": new URL("./assets/chart.js", import.meta.url),
    "editor.js": new URL("./assets/editor.js", import.meta.url),
    "framed.js": new URL("./assets/framed.js", import.meta.url),
    "lanes.js": new URL("./assets/lanes.js", import.meta.url),
    "page.wasm.gz": new URL("./assets/page.wasm.gz", import.meta.url),
    "playground.js": new URL("./assets/playground.js", import.meta.url),
    "reader.js": new URL("./assets/reader.js", import.meta.url),
    "reader.wasm.gz": new URL("./assets/reader.wasm.gz", import.meta.url),
    "sql.js": new URL("./assets/sql.js", import.meta.url),
    "sql.wasm.gz": new URL("./assets/sql.wasm.gz", import.meta.url),
  };
  // Before version 8, Vite's dev server moves a package's script to a folder of its own, and leaves the rest behind.
  return new URL(String(urls[name]).replace("/node_modules/.vite/deps/", "/node_modules/lakeglass/"));
}
