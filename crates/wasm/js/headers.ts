// The caller's headers for private hosts. Every request of a worker passes through here, the module's included.

import type { HostHeaders } from "./messages.ts";

const plainFetch = fetch;

export function sendHeaders(hosts: HostHeaders): void {
  globalThis.fetch = async (url, init) => {
    const own = hosts.get(new URL(String(url)).origin);
    // A request without CORS only asks whether the host is there, and can carry no headers.
    if (!own || init?.mode === "no-cors") return plainFetch(url, init);
    const headers = new Headers(own);
    // Browsers drop this one header at a redirect to another origin. Any other would go along.
    const mayFollow = own.every(([name]) => name === "authorization");
    for (const [name, value] of new Headers(init?.headers)) headers.set(name, value);
    const request = plainFetch(url, { ...init, headers, redirect: mayFollow ? "follow" : "manual" });
    const response = await request.catch((cause: Error) => {
      const names = own.map(([name]) => name).join(", ");
      throw new Error(`${cause.message}; a host on another origin must allow these headers too: ${names}`);
    });
    if (response.type !== "opaqueredirect") return response;
    throw new Error("it redirects, and only Authorization is sure to stay behind; give the URL that it leads to");
  };
}
