// Draws the lanes in view. Snapshots that share a pixel share a bar, so a frame costs little however many there are.

import { type Axis, clamp, firstFrom } from "./axis.ts";

/** `Activity` in `crates/protocol`. */
export interface Activity {
  versions: number[];
  times: number[];
  lanes: Lane[];
}

export interface Lane {
  key: number;
  name: string;
  positions: number[];
  added: number[];
  removed: number[];
  marks: number[];
}

export const UNCOUNTED = -1;
export const DEFINITION = 1;
export const MAINTENANCE = 2;
export const AXIS_HEIGHT = 18;
export const COLOURS = ["panel", "line", "text", "text-faint", "accent", "added", "removed", "past"] as const;

export interface Scene {
  activity: Activity;
  axis: Axis;
  colours: Record<(typeof COLOURS)[number], string>;
  font: string;
  width: number;
  height: number;
  laneHeight: number;
  scrollTop: number;
  /** The part of the axis that is in view. */
  start: number;
  span: number;
  selected: number;
  hovered?: number;
  tableKey?: number;
  highlighted: Float64Array;
}

type Context = CanvasRenderingContext2D;

const LABEL_HEIGHT = 14;
const DAY_MS = 86_400_000;

export function paint(context: Context, scene: Scene): void {
  const { activity, axis, colours, width, height, laneHeight } = scene;
  const x = (position: number): number => ((axis.place(position) - scene.start) / scene.span) * width;
  const rule = (left: number, breadth: number, colour: string, alpha: number): void => {
    fill(context, colour, alpha).fillRect(Math.round(left - breadth / 2), 0, breadth, height - AXIS_HEIGHT);
  };
  context.clearRect(0, 0, width, height);
  for (const position of scene.highlighted) rule(x(position), 6, colours.past, 0.25);
  if (scene.hovered !== undefined) rule(x(scene.hovered), 1, colours["text-faint"], 0.6);
  rule(x(scene.selected), 2, colours.accent, 1);

  const first = Math.floor(scene.scrollTop / laneHeight);
  activity.lanes.slice(first, first + Math.ceil(height / laneHeight) + 1).forEach((lane, index) => {
    paintLane(context, scene, lane, (first + index) * laneHeight - scene.scrollTop, x);
  });
  paintAxis(context, scene, x);
}

function fill(context: Context, colour: string, alpha = 1): Context {
  context.fillStyle = colour;
  context.globalAlpha = alpha;
  return context;
}

function paintLane(context: Context, scene: Scene, lane: Lane, top: number, x: (position: number) => number): void {
  const { axis, colours, width, laneHeight } = scene;
  const room = laneHeight - LABEL_HEIGHT - 2;
  const base = Math.round(top + LABEL_HEIGHT + room * 0.62);
  fill(context, colours.line).fillRect(0, base, width, 1);

  // For each pixel: the most rows added, the most removed, and the marks.
  const pixels = Math.ceil(width) + 1;
  const [added, removed, marks] = [new Float64Array(pixels), new Float64Array(pixels), new Uint8Array(pixels)];
  const larger = (held: number, rows: number): number => (held > 0 || rows > 0 ? Math.max(held, rows) : held || rows);
  let most = 1;
  for (let step = firstFrom(lane.positions, firstFrom(axis.places, scene.start)); step < lane.added.length; step++) {
    const pixel = Math.round(x(lane.positions[step] ?? 0));
    if (pixel >= pixels) break;
    added[pixel] = larger(added[pixel] ?? 0, lane.added[step] ?? 0);
    removed[pixel] = larger(removed[pixel] ?? 0, lane.removed[step] ?? 0);
    marks[pixel] = (marks[pixel] ?? 0) | (lane.marks[step] ?? 0);
    most = Math.max(most, added[pixel] ?? 0, removed[pixel] ?? 0);
  }

  const breadth = Math.round(clamp((width / scene.span) * 0.36, 1, 12));
  const bar = (left: number, rows: number, colour: string, reach: number): void => {
    if (rows === 0) return;
    // Square roots keep a small correction visible beside a large load.
    const share = rows === UNCOUNTED ? 0.5 : Math.sqrt(rows / most);
    const length = Math.max(Math.round(Math.abs(reach) * share), 3);
    fill(context, colour, rows === UNCOUNTED ? 0.3 : 0.8);
    context.fillRect(Math.round(left - breadth / 2), reach < 0 ? base - length : base + 1, breadth, length);
  };
  for (let pixel = 0; pixel < pixels; pixel++) {
    bar(pixel, added[pixel] ?? 0, colours.added, -room * 0.62);
    bar(pixel, removed[pixel] ?? 0, colours.removed, room * 0.38);
  }
  marks.forEach((mark, pixel) => {
    if (mark & MAINTENANCE) paintMark(context, pixel, base, colours["text-faint"], false);
    if (mark & DEFINITION) paintMark(context, pixel, base, colours.past, true);
  });

  const isShown = lane.key === scene.tableKey;
  context.font = `${isShown ? 600 : 400} 11px ${scene.font}`;
  fill(context, colours.panel, 0.85).fillRect(0, top, context.measureText(lane.name).width + 4, LABEL_HEIGHT - 1);
  fill(context, isShown ? colours.text : colours["text-faint"]).fillText(lane.name, 0, top + 10);
}

function paintMark(context: Context, x: number, y: number, colour: string, isDiamond: boolean): void {
  context.beginPath();
  if (isDiamond) {
    context.moveTo(x - 4, y + 0.5);
    context.lineTo(x, y - 3.5);
    context.lineTo(x + 4, y + 0.5);
    context.lineTo(x, y + 4.5);
  } else {
    context.arc(x, y + 0.5, 3, 0, 2 * Math.PI);
  }
  fill(context, colour).fill();
}

function paintAxis(context: Context, scene: Scene, x: (position: number) => number): void {
  const { activity, axis, colours, width, height } = scene;
  const top = height - AXIS_HEIGHT;
  fill(context, colours.panel).fillRect(0, top, width, AXIS_HEIGHT);
  fill(context, colours.line).fillRect(0, top, width, 1);
  context.font = `10px ${scene.font}`;

  let last = Number.NEGATIVE_INFINITY;
  fill(context, colours["text-faint"]);
  for (const position of axis.folds) {
    const middle = Math.round((x(position - 1) + x(position)) / 2);
    if (middle < last + 8 || middle < 0 || middle > width) continue;
    last = middle;
    for (let y = 2; y < top + 3; y += 5) context.fillRect(middle + (y % 2 ? 1 : -1), y, 1, 2);
  }

  const [first, end] = [scene.start, scene.start + scene.span].map((place) => activity.times[axis.nearest(place)] ?? 0);
  const isBrief = Math.abs((end ?? 0) - (first ?? 0)) < 3 * DAY_MS;
  for (let position = firstFrom(axis.places, scene.start); position < axis.places.length;) {
    const label = timeText(activity.times[position] ?? 0).slice(...(isBrief ? [5, 19] : [0, 10]));
    const [left, breadth] = [Math.round(x(position)), context.measureText(label).width];
    if (left + breadth > width) break;
    context.fillRect(left, top, 1, 4);
    context.fillText(label, left, height - 3);
    position = Math.max(
      position + 1,
      firstFrom(axis.places, scene.start + ((left + breadth + 24) / width) * scene.span),
    );
  }
}

/** `2025-01-31 09:30:00`, in UTC. */
export function timeText(milliseconds: number): string {
  return (new Date(milliseconds).toJSON() ?? "").replace("T", " ").slice(0, 19);
}
