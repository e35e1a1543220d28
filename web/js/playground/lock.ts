// One tab at a time may change a playground. The browser frees a tab's locks however the tab ends.

export type Release = () => Promise<unknown>;

const lockName = (playground: string): string => `lakeglass-playground:${playground}`;

/** Undefined if another tab has the lock. */
export function tryLock(playground: string): Promise<Release | undefined> {
  return new Promise((resolve, reject) => {
    const released = navigator.locks.request(lockName(playground), { ifAvailable: true }, (lock) => {
      if (!lock) return resolve(undefined);
      return new Promise<void>((letGo) =>
        resolve(() => {
          letGo();
          return released;
        }),
      );
    });
    released.catch(reject);
  });
}

export function whenFree(playground: string, signal: AbortSignal): Promise<unknown> {
  return navigator.locks.request(lockName(playground), { signal }, () => {});
}

export async function isLocked(playground: string): Promise<boolean> {
  const locks = await navigator.locks?.query();
  return locks?.held?.some((lock) => lock.name === lockName(playground)) ?? false;
}
