// Where the page runs: in a tab, with its link in the address bar, or in a `<lake-glass>`, with its link in memory.

import type { HostHeaders } from "../../crates/wasm/js/messages.ts";

/** What the element gives the page in its frame. */
export interface Embedder {
  asset: (name: string) => URL;
  headers: HostHeaders;
  /** As the element's attributes have it. */
  link: string;
  theme?: string;
  /** Set by the page, and called when an attribute changes. */
  onChange?: (hasMoved: boolean) => void;
}

export type FrameWindow = Window & { embedder?: Embedder };

export const { embedder } = window as FrameWindow;

/** Made here in either case: `instanceof` does not know a `URL` of the host's window. */
export const asset = (name: string): URL => new URL(embedder?.asset(name) ?? name, import.meta.url);

let ownLink = embedder?.link;

export function currentLink(): string {
  return ownLink ?? location.hash;
}

export function recordLink(link: string, replaces: boolean): void {
  if (embedder) {
    ownLink = link;
    return;
  }
  try {
    history[replaces ? "replaceState" : "pushState"](null, "", link);
  } catch {
    // Browsers refuse changes that come too fast. The page moves on regardless.
  }
}
