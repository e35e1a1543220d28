// Makes the empty frame of a `<lake-glass>` into what index.html is in a tab.

import style from "lakeglass:framed-style";
import html from "lakeglass:index";
import { embedder, recordLink } from "./place.ts";

const root = document.documentElement;
const sheet = new CSSStyleSheet();
sheet.replaceSync(style);
document.adoptedStyleSheets = [sheet];
root.lang = "en";
document.body = new DOMParser().parseFromString(html, "text/html").body;

function go(link: string): void {
  recordLink(link, false);
  dispatchEvent(new Event("hashchange"));
}

// The browser would resolve the page's links against the host's address, and add them to its history.
for (const type of ["click", "auxclick"]) {
  addEventListener(type, (event) => {
    const anchor = event.composedPath().find((target) => target instanceof HTMLAnchorElement);
    const link = anchor?.getAttribute("href");
    if (!link?.startsWith("#")) return;
    event.preventDefault();
    if (type === "click" && link !== "#") go(link);
  });
}

if (embedder) {
  const element = embedder;
  root.dataset.theme = element.theme ?? "";
  let { theme } = element;
  element.onChange = (hasMoved) => {
    if (theme !== element.theme) root.dataset.theme = element.theme ?? "";
    theme = element.theme;
    if (hasMoved) go(element.link);
  };
}
