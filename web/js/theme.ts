// The page follows the system's theme, unless the user has chosen the other one.

import { withStorage } from "./storage.ts";

const KEY = "lakeglass-theme";
const root = document.documentElement;

export function restoreTheme(): void {
  withStorage((storage) => {
    root.dataset.theme = storage.getItem(KEY) ?? "";
  });
}

export function toggleTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  const choice = wanted === system ? "" : wanted;
  root.dataset.theme = choice;
  withStorage((storage) => storage.setItem(KEY, choice));
}
