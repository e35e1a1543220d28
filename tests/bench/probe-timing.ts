// Runs inside the page: times what a user does in an open lake.

/** From `act` until a change to the page after which `isDone` holds has been painted. */
function timeUntil(act: () => void, isDone: () => boolean): Promise<number> {
  const start = performance.now();
  return new Promise((resolve, reject) => {
    const observer = new MutationObserver(() => {
      const alert = document.querySelector("[role=alert]")?.textContent;
      if (alert) return reject(new Error(alert));
      if (!isDone()) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document, { attributes: true, childList: true, characterData: true, subtree: true });
    act();
  });
}

/** Until the grid has given up its old rows for new ones. */
function timeNewRows(act: () => void): Promise<number> {
  let wasBusy = false;
  return timeUntil(act, () => {
    const isBusy = document.querySelector("[role=grid]")?.ariaBusy === "true";
    wasBusy ||= isBusy;
    return wasBusy && !isBusy;
  });
}

/** To the neighbouring snapshot. */
export function timeStep(key: "ArrowLeft" | "ArrowRight"): Promise<number> {
  return timeNewRows(() => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
}

/** `url` differs from the page's only in its fragment. */
export function timeLink(url: string): Promise<number> {
  return timeNewRows(() => location.assign(url));
}

/** Until the Diff tab has its counts and a changed cell. */
export function timeDiff(): Promise<number> {
  return timeUntil(
    () => document.querySelector<HTMLElement>(".tabs [href*='view=diff']")?.click(),
    () => Boolean(document.querySelector(".counts") && document.querySelector("[role=gridcell].new")),
  );
}

let longestMs = 0;
let watch: ReturnType<typeof setInterval> | undefined;

/** Gives the longest that a timer has had to wait since the last call, which is up to 4 ms more than any block. */
export function longestBlock(): number {
  const longest = longestMs;
  let last = performance.now();
  longestMs = 0;
  clearInterval(watch);
  watch = setInterval(() => {
    longestMs = Math.max(longestMs, performance.now() - last);
    last = performance.now();
  });
  return longest;
}
