// The page follows the system's theme, unless the user has chosen the other one.

const KEY = "lakeglass-theme";
const root = document.documentElement;

/** Where storage is blocked, a choice lasts until the tab closes. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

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
