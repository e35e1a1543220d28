// From a page of text to the points of a chart. Only their positions are rounded: each keeps its row's exact text.

/** The parts of `Page` in `crates/protocol` that a chart reads. */
export interface Page {
  columns: { name: string; typeName: string; kind: string }[];
  rows: Row[];
  knownRows: number;
  complete: boolean;
}

type Row = (string | null | undefined)[];

/** `Plot` in `src/model/chart.rs`. */
export interface Plot {
  shape: "bar" | "line" | "scatter";
  x: number;
  y: number[];
  by?: number;
}

export interface Point {
  x: number;
  /** A gap in a line, where it is `null`. */
  y: number | null;
  xText: string;
  yText: string;
}

export interface Series {
  name: string;
  points: Point[];
}

/** On an axis of labels, a point's `x` is the index of its label. On the two of time, it is in milliseconds. */
export type Axis = "labels" | "number" | "date" | "clock";

export interface Drawing {
  axis: Axis;
  labels: string[];
  series: Series[];
  /** What is left out. */
  note: string;
}

export const MAX_SERIES = 8;
const MAX_LABELS = 400;

export function arrange(page: Page, { shape, x, y, by }: Plot): Drawing {
  const axis = shape === "bar" ? "labels" : axisFor(page.columns[x]);
  const labels = new Labels();
  const series = new Map<unknown, Series>();
  const [unplaced, unsplit] = [new Set<Row>(), new Set<Row>()];
  let used = 0;
  for (const row of page.rows) {
    const group = by === undefined ? undefined : (row[by] ?? null);
    const xText = row[x] ?? "NULL";
    if (series.size >= MAX_SERIES && by !== undefined && !series.has(group)) {
      unsplit.add(row);
    } else {
      const place = axis === "labels" ? labels.place(row[x], group, shape !== "scatter") : position(axis, xText);
      if (labels.texts.length > MAX_LABELS) break;
      for (const column of y) {
        const [key, name] = by === undefined ? [column, page.columns[column]?.name] : [group, group];
        const own = series.get(key) ?? { name: name ?? "NULL", points: [] };
        series.set(key, own);
        const yText = row[column] ?? "NULL";
        const height = Number.isFinite(Number(yText)) ? Number(yText) : null;
        if (Number.isFinite(place)) own.points.push({ x: place, y: height, xText, yText });
        if (!Number.isFinite(place) || height === null) unplaced.add(row);
      }
    }
    used++;
  }
  for (const { points } of series.values()) points.sort((a, b) => a.x - b.x);

  const all = `${count(page.knownRows)}${page.complete ? "" : "+"}`;
  const notes = [
    (used < page.knownRows || !page.complete) &&
      `Only the first ${count(used)} of ${all} rows are drawn. To chart them all, group them in SQL.`,
    unsplit.size > 0 && `Only the first ${MAX_SERIES} series are drawn, which leaves out ${rows(unsplit.size)}.`,
    unplaced.size > 0 && `A value is NULL or out of range in ${rows(unplaced.size)}, and is not drawn.`,
  ];
  const note = notes.filter(Boolean).join(" ");
  // A value keeps its colour from one snapshot to the next, in whatever order the rows come.
  const byName = (a: Series, b: Series): number =>
    by === undefined ? 0 : a.name.localeCompare(b.name, "en", { numeric: true });
  return { axis, labels: labels.texts.slice(0, MAX_LABELS), series: [...series.values()].sort(byName), note };
}

/** The places along an axis of labels, in the order of the rows. */
class Labels {
  texts: string[] = [];
  #places = new Map<string, number>();
  #uses = new Map<string, number>();

  /** With `apart`, a label that repeats within a series gets a new place, so that no bar hides another. */
  place(label: Row[0], group: Row[0], apart: boolean): number {
    const use = JSON.stringify([label, group]);
    const earlier = this.#uses.get(use) ?? 0;
    this.#uses.set(use, earlier + Number(apart));
    const key = JSON.stringify([label, earlier]);
    const place = this.#places.get(key) ?? this.texts.push(label ?? "NULL") - 1;
    this.#places.set(key, place);
    return place;
  }
}

function axisFor(column?: Page["columns"][0]): Axis {
  if (column?.kind === "number") return "number";
  if (column?.kind !== "time" || column.typeName === "INTERVAL") return "labels";
  return /^(DATE|TIMESTAMP)/.test(column.typeName) ? "date" : "clock";
}

/** NaN for what has no place, such as `infinity` or a year before 1. The worker's times are all UTC. */
function position(axis: Axis, text: string): number {
  if (axis === "number") return Number(text);
  const moment = axis === "clock" ? `1970-01-01 ${text}` : text;
  const [, day, time = "00:00:00"] =
    moment.match(/^(\d{4}-\d\d-\d\d)(?: ([\d:]{8}(?:\.\d{1,3})?)\d*(?:\+00)?)?$/) ?? [];
  return day ? Date.parse(`${day}T${time}Z`) : Number.NaN;
}

const count = (number: number): string => number.toLocaleString("en");
const rows = (number: number): string => `${count(number)} row${number === 1 ? "" : "s"}`;
