// Where each snapshot lies from left to right: by time, but with bursts spread out and idle stretches folded.

/** Widths, in units of the usual gap between snapshots. */
const NARROWEST = 0.5;
const IDLE = 4;
const FOLDED = 2;
const MARGIN = 0.6;
const SAMPLES = 1001;
const MINUTE_MS = 60_000;

export class Axis {
  readonly places: Float64Array;
  readonly length: number;
  /** The positions that follow a folded gap. */
  readonly folds: number[] = [];

  constructor(times: number[]) {
    const gap = (position: number): number => (times[position] ?? 0) - (times[position - 1] ?? 0);
    const gaps: number[] = [];
    for (let position = 1; position < times.length; position += Math.ceil(times.length / SAMPLES)) {
      gaps.push(gap(position));
    }
    const usual = Math.max(gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 0, 1);
    this.places = new Float64Array(times.length).fill(MARGIN);
    let place = MARGIN;
    for (let position = 1; position < times.length; position++) {
      const isIdle = gap(position) > Math.max(usual * IDLE, MINUTE_MS);
      if (isIdle) this.folds.push(position);
      place += isIdle ? FOLDED : clamp(gap(position) / usual, NARROWEST, IDLE);
      this.places[position] = place;
    }
    this.length = place + MARGIN;
  }

  place(position: number): number {
    return this.places[position] ?? 0;
  }

  nearest(place: number): number {
    const after = Math.min(firstFrom(this.places, place), this.places.length - 1);
    return after > 0 && place - this.place(after - 1) < this.place(after) - place ? after - 1 : after;
  }
}

/** The index of the first number that is not less than `least`. */
export function firstFrom(sorted: ArrayLike<number>, least: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
