// Marks on an axis of time, at round moments in UTC.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTH = 31 * DAY;

const times = (unit: number, counts: number[]): number[] => counts.map((count) => count * unit);
const STEPS = [
  ...times(1, [1, 5, 20, 100, 500]),
  ...times(SECOND, [1, 5, 15, 30]),
  ...times(MINUTE, [1, 5, 15, 30]),
  ...times(HOUR, [1, 3, 6, 12]),
  ...times(DAY, [1, 2, 7, 14]),
  ...times(MONTH, [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000, 60_000]),
];

/** At most about `room` moments from `min` to `max`, each with its text. Without `hasDays`, these are times of day. */
export function timeMarks(min: number, max: number, room: number, hasDays: boolean): Map<number, string> {
  const step = STEPS.find((step) => (max - min) / step <= room) ?? max - min;
  const marks = new Map<number, string>();
  for (const moment of moments(min, max, step)) {
    const text = new Date(moment).toISOString().replace("T", " ");
    const showsDay = hasDays && (step >= DAY || moment % DAY === 0 || marks.size === 0);
    marks.set(moment, text.slice(showsDay ? 0 : 11, showsDay && moment % DAY === 0 && step < DAY ? 10 : length(step)));
  }
  return marks;
}

function* moments(min: number, max: number, step: number): Generator<number> {
  if (step < MONTH) {
    for (let moment = Math.ceil(min / step) * step; moment <= max; moment += step) yield moment;
    return;
  }
  const months = Math.round(step / MONTH);
  const first = Math.floor((new Date(min).getUTCFullYear() * 12) / months) * months;
  for (let month = first; ; month += months) {
    const moment = new Date(0).setUTCFullYear(0, month);
    if (!(moment <= max)) return;
    if (moment >= min) yield moment;
  }
}

/** How much of `2013-06-01 12:00:00.000` tells one mark from the next. */
function length(step: number): number {
  if (step >= MONTH) return step >= 12 * MONTH ? 4 : 7;
  if (step >= MINUTE) return step >= DAY ? 10 : 16;
  return step >= SECOND ? 19 : 23;
}
