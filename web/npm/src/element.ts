// `<lake-glass>`: the page in a frame of its own, so that styles, keys and workers stay apart from the host's.

import type { HostHeaders } from "../../../crates/wasm/js/messages.ts";
import type { Embedder, FrameWindow } from "../../js/place.ts";
import type { Credentials } from "../lakeglass.d.ts";
import { asset } from "./assets.ts";
import { byOrigin } from "./credentials.ts";

const ATTRIBUTES = ["src", "data", "table", "at", "sql", "link", "theme"];

const STYLE = `
  :host { display: block; height: 32rem }
  :host([hidden]) { display: none }
  iframe { display: block; width: 100%; height: 100%; border: 0; border-radius: inherit }`;

export function defineElement(): void {
  class LakeGlass extends HTMLElement {
    static observedAttributes = ATTRIBUTES;
    #root = this.attachShadow({ mode: "open" });
    #credentials: Credentials = {};
    /** The `src` that `headers` were set for. They do not follow it to another origin. */
    #trusted?: string;
    #shown?: { src: string; embedder: Embedder };

    constructor() {
      super();
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLE);
      this.#root.adoptedStyleSheets = [sheet];
    }

    get headers(): Credentials["headers"] {
      return this.#credentials.headers;
    }

    set headers(headers: Credentials["headers"]) {
      this.#credentials.headers = headers;
      this.#trusted = undefined;
      this.#schedule();
    }

    get hosts(): Credentials["hosts"] {
      return this.#credentials.hosts;
    }

    set hosts(hosts: Credentials["hosts"]) {
      this.#credentials.hosts = hosts;
      this.#schedule();
    }

    connectedCallback(): void {
      // Properties that were set before the element was defined hide its own.
      for (const name of [...ATTRIBUTES, "headers", "hosts"].filter((name) => Object.hasOwn(this, name))) {
        const value = Reflect.get(this, name);
        Reflect.deleteProperty(this, name);
        Reflect.set(this, name, value);
      }
      this.#schedule();
    }

    disconnectedCallback(): void {
      this.#clear();
    }

    attributeChangedCallback(): void {
      this.#schedule();
    }

    /** Changes that are made together take effect together. */
    #schedule(): void {
      queueMicrotask(() => {
        const src = this.getAttribute("src");
        this.#trusted ??= src || undefined;
        try {
          if (src && this.isConnected) this.#show(src);
          else this.#clear();
        } catch (cause) {
          this.#fail((cause as Error).message);
        }
      });
    }

    /** A frame's workers end with it. */
    #clear(): void {
      this.#root.replaceChildren();
      this.#shown = undefined;
    }

    #show(src: string): void {
      const headers = byOrigin(this.#trusted ?? src, this.#credentials);
      const state = { link: this.#link(src), theme: this.getAttribute("theme") ?? undefined };
      const spelled = (headers: HostHeaders): string => JSON.stringify([...headers]);
      if (this.#shown?.src === src && spelled(this.#shown.embedder.headers) === spelled(headers)) {
        const { embedder } = this.#shown;
        const hasMoved = embedder.link !== state.link;
        Object.assign(embedder, state).onChange?.(hasMoved);
      } else {
        this.#open(src, { asset, headers, ...state });
      }
    }

    #link(src: string): string {
      const fields = ["data", "table", "at", "sql"].flatMap((name) => {
        const value = this.getAttribute(name);
        return value === null ? [] : `${name}=${encodeURIComponent(value)}`;
      });
      const more = this.getAttribute("link")?.replace(/^#/, "") || [];
      return `#${[more, `lake=${encodeURIComponent(src)}`, fields].flat().join("&")}`;
    }

    #open(src: string, embedder: Embedder): void {
      const frame = Object.assign(document.createElement("iframe"), { title: "lakeglass", srcdoc: "<!doctype html>" });
      frame.addEventListener("load", () => {
        const inner = frame.contentWindow as FrameWindow;
        inner.embedder = embedder;
        const script = Object.assign(inner.document.createElement("script"), { type: "module" });
        script.src = asset("framed.js").href;
        script.addEventListener("error", () => this.#fail(`lakeglass could not load ${script.src}`));
        inner.document.head.append(script);
      });
      this.#root.replaceChildren(frame);
      this.#shown = { src, embedder };
    }

    #fail(textContent: string): void {
      this.#clear();
      this.#root.append(Object.assign(document.createElement("p"), { role: "alert", textContent }));
    }
  }

  for (const name of ATTRIBUTES) {
    Object.defineProperty(LakeGlass.prototype, name, {
      get(this: HTMLElement): string {
        return this.getAttribute(name) ?? "";
      },
      set(this: HTMLElement, value: unknown): void {
        if (value === null || value === undefined) this.removeAttribute(name);
        else this.setAttribute(name, String(value));
      },
    });
  }
  // A page may load two copies of the package.
  if (!customElements.get("lake-glass")) customElements.define("lake-glass", LakeGlass);
}
