// The page's entry point. It sets the worker going, then hands the page to Rust.

import init, { start } from "lakeglass:page-module";
import { Client, type Failure, type Request, type SqlState } from "../../crates/wasm/js/client.ts";
import { loadModule } from "../../crates/wasm/js/modules.ts";
import type { Figure } from "./chart.ts";
import type { Editor } from "./editor.ts";
import { type LocalFolder, readFolder } from "./folder.ts";
import type { Activity, Lanes } from "./lanes/index.ts";
import { forgetQueries, pastQueries, rememberQuery } from "./past-queries.ts";
import { asset, currentLink, embedder, recordLink } from "./place.ts";
import type { Keeping, Playgrounds } from "./playground/index.ts";
import { save } from "./save.ts";
import { restoreTheme, toggleTheme } from "./theme.ts";

const client = new Client(asset);
const preset = document.querySelector<HTMLMetaElement>("meta[name=lakeglass-link]")?.content ?? "";

function loadEditor(): Promise<typeof import("./editor.ts")> {
  return import(asset("editor.js").href);
}

let playgrounds: Playgrounds | undefined;
let onKeeping: (keeping: Keeping) => void;

async function loadPlaygrounds(): Promise<Playgrounds> {
  const module: typeof import("./playground/index.ts") = await import(asset("playground.js").href);
  playgrounds ??= new module.Playgrounds(client, onKeeping);
  return playgrounds;
}

/** A failure is reported by the first use of each. */
function prepareSql(): void {
  client.loadSql().catch(() => {});
  loadEditor().catch(() => {});
}

/** Opens the link's lake without waiting for the page's module. A guess: Rust reads the link in full. */
function openEarly(): { lake: string; data?: string; opened: Promise<unknown> } | undefined {
  const fragment = currentLink().slice(1);
  const link = new URLSearchParams(
    /(^|&)(lake|folder|playground)=[^&]/.test(fragment) ? fragment : `${fragment}&${preset}`,
  );
  const lake = link.get("lake");
  if (!lake) return undefined;
  const data = link.get("data") || undefined;
  const opened = client.open(lake, data, { headers: embedder?.headers });
  opened.catch(() => {});
  if (link.has("sql")) prepareSql();
  return { lake, data, opened };
}

let early = openEarly();

/** What Rust needs from JavaScript. `src/browser/mod.rs` declares the same members. */
const host = {
  /** The link to use when the URL names no lake. */
  preset,
  currentLink,
  recordLink,
  open(lake: string, data: string | undefined, folder: LocalFolder | undefined, allowLargeDownloads: boolean) {
    playgrounds?.leave();
    const guess = early;
    early = undefined;
    if (guess?.lake === lake && guess.data === data) return guess.opened;
    return client.open(lake, data, { folder: folder?.files, allowLargeDownloads, headers: embedder?.headers });
  },
  close(): void {
    playgrounds?.leave();
    early = undefined;
    client.close();
  },
  call(request: Request, signal: AbortSignal, onProgress?: (progress: unknown) => void): Promise<unknown> {
    return client.call(request, { signal, onProgress });
  },
  /** Another site's visitors download the SQL module only if they run a query. */
  prepareSql: embedder ? () => {} : prepareSql,
  watchSqlState(listener: (state: SqlState) => void): void {
    client.onSqlState = listener;
    listener(client.sqlState);
  },
  watchOpening(listener: (progress: unknown) => void): void {
    client.onOpening = listener;
  },
  async createEditor(parent: Element, onChange: (text: string) => void, onRun: () => void): Promise<Editor> {
    const { Editor } = await loadEditor();
    return new Editor(parent, onChange, onRun);
  },
  async createLanes(parent: Element, activity: Activity, onScrub: (position: number) => void): Promise<Lanes> {
    const { Lanes }: typeof import("./lanes/index.ts") = await import(asset("lanes.js").href);
    return new Lanes(parent, activity, onScrub);
  },
  loadPlaygrounds,
  watchKeeping(listener: (keeping: Keeping) => void): void {
    onKeeping = listener;
  },
  dragsFiles: (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false,
  /** The files of a drop, or of a change to a file input, which is emptied so that it can give the same again. */
  takeFiles(event: Event): File[] {
    if (event instanceof DragEvent) return [...(event.dataTransfer?.files ?? [])];
    const input = event.target as HTMLInputElement;
    const files = [...(input.files ?? [])];
    input.value = "";
    return files;
  },
  async createFigure(parent: Element): Promise<Figure> {
    const { Figure }: typeof import("./chart.ts") = await import(asset("chart.js").href);
    return new Figure(parent);
  },
  save,
  pastQueries,
  rememberQuery,
  forgetQueries,
  readFolder,
  toggleTheme,
  copy(text: string): void {
    // Pages on plain HTTP have no clipboard, so the user gets the text to copy by hand.
    Promise.resolve()
      .then(() => navigator.clipboard.writeText(text))
      .catch(() => prompt("Copy this:", text));
  },
};

if (!embedder?.theme) restoreTheme();
const splash = document.getElementById("splash");
init({ module_or_path: loadModule(asset("page.wasm.gz")) }).then(
  () => {
    splash?.remove();
    start(host);
  },
  ({ message, hint = "Reload the page." }: Failure) => {
    const textContent = `lakeglass could not start. ${message}. ${hint}`;
    splash?.append(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  },
);
