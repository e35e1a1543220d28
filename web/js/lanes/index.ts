// The history as a picture, with a lane for each table. The slider and the list do the same for the keyboard.

import { Axis, clamp, firstFrom } from "./axis.ts";
import type { Activity, Lane, Scene } from "./paint.ts";
import { AXIS_HEIGHT, COLOURS, DEFINITION, MAINTENANCE, paint, timeText, UNCOUNTED } from "./paint.ts";

export type { Activity };

const LEAST_LANE_HEIGHT = 34;
const MOST_LANE_HEIGHT = 72;
/** How far one can zoom in, in the axis's units. */
const LEAST_SPAN = 6;
const LEGEND =
  "Rows written (up) and deleted (down) by each snapshot; an update does both. A pale bar is a number that the " +
  "catalog does not hold. Diamonds are schema changes, dots maintenance, and dotted lines folded idle time. " +
  "Drag to move through the history, and hold Ctrl and scroll to zoom.";

export class Lanes {
  #scroller = Object.assign(document.createElement("div"), { className: "lanes", tabIndex: 0, role: "img" });
  #canvas = document.createElement("canvas");
  #spacer = document.createElement("div");
  #caption = Object.assign(document.createElement("p"), { className: "caption" });
  #scene: Scene;
  #frame = 0;
  #ending = new AbortController();
  #observers = [new ResizeObserver(() => this.#measure()), new MutationObserver(() => this.#measure())] as const;

  constructor(parent: Element, activity: Activity, onScrub: (position: number) => void) {
    const axis = new Axis(activity.times);
    this.#scene = {
      ...{ activity, axis, start: 0, span: axis.length, selected: 0, highlighted: new Float64Array() },
      ...{ colours: {} as Scene["colours"], font: "", width: 0, height: 0, laneHeight: 0, scrollTop: 0 },
    };
    this.#scroller.ariaLabel = this.#caption.title = LEGEND;
    this.#scroller.append(this.#canvas, this.#spacer);
    parent.replaceChildren(this.#scroller, this.#caption);
    this.#observers[0].observe(this.#scroller);
    this.#observers[1].observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#listen(onScrub);
    this.#measure();
  }

  /** Marks a snapshot and a table's lane, and brings them into view. */
  select(position: number, tableKey?: number): void {
    const scene = this.#scene;
    const place = scene.axis.place(position);
    if (place < scene.start || place > scene.start + scene.span) this.#show(place - scene.span / 2, scene.span);
    const top = scene.activity.lanes.findIndex((lane) => lane.key === tableKey) * scene.laneHeight;
    if (tableKey !== scene.tableKey && top >= 0) {
      this.#scroller.scrollTop = clamp(scene.scrollTop, top + scene.laneHeight + AXIS_HEIGHT - scene.height, top);
    }
    this.#change({ selected: position, tableKey });
  }

  highlight(positions: Float64Array): void {
    this.#change({ highlighted: positions });
  }

  /** Keeps `fixed`, or else the selected snapshot, where it is. */
  zoom(factor: number, fixed?: number): void {
    const { axis, start, span, selected } = this.#scene;
    const place = fixed ?? clamp(axis.place(selected), start, start + span);
    const wanted = Math.min(Math.max(span / factor, LEAST_SPAN), axis.length);
    this.#show(place - ((place - start) / span) * wanted, wanted);
  }

  destroy(): void {
    this.#ending.abort();
    for (const observer of this.#observers) observer.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  #listen(onScrub: (position: number) => void): void {
    const [canvas, scene, options] = [this.#canvas, this.#scene, { signal: this.#ending.signal }];
    const placeOf = (event: MouseEvent): number => scene.start + (event.offsetX / scene.width) * scene.span;
    const point = (event: PointerEvent): void => {
      const position = scene.axis.nearest(clamp(placeOf(event), scene.start, scene.start + scene.span));
      if (canvas.hasPointerCapture(event.pointerId) && position !== scene.selected) onScrub(position);
      this.#change({ hovered: position });
    };
    const press = (event: PointerEvent): void => {
      if (event.button === 0) canvas.setPointerCapture(event.pointerId);
      point(event);
    };
    const turn = (event: WheelEvent): void => {
      const across = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(clamp(-event.deltaY, -50, 50) / 100), placeOf(event));
      else if (!event.shiftKey && Math.abs(across) <= Math.abs(event.deltaY)) return;
      else this.#show(scene.start + (across / scene.width) * scene.span, scene.span);
      event.preventDefault();
    };
    canvas.addEventListener("pointerdown", press, options);
    canvas.addEventListener("pointermove", point, options);
    canvas.addEventListener("pointerleave", () => this.#change({ hovered: undefined }), options);
    canvas.addEventListener("wheel", turn, { ...options, passive: false });
    this.#scroller.addEventListener("scroll", () => this.#change({ scrollTop: this.#scroller.scrollTop }), options);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#measure(), options);
  }

  #show(start: number, span: number): void {
    this.#change({ start: clamp(start, 0, this.#scene.axis.length - span), span });
  }

  #measure(): void {
    const { clientWidth: width, clientHeight: height } = this.#scroller;
    const lanes = this.#scene.activity.lanes.length;
    const laneHeight = Math.floor(clamp((height - AXIS_HEIGHT) / lanes, LEAST_LANE_HEIGHT, MOST_LANE_HEIGHT));
    this.#spacer.style.height = `${Math.max(lanes * laneHeight + AXIS_HEIGHT - height, 0)}px`;
    // A canvas cannot resolve a theme's colours, but an element can.
    const style = getComputedStyle(this.#spacer);
    for (const name of COLOURS) {
      this.#spacer.style.color = `var(--${name})`;
      this.#scene.colours[name] = style.color;
    }
    this.#change({ width, height, laneHeight, font: style.fontFamily });
  }

  #change(changes: Partial<Scene>): void {
    Object.assign(this.#scene, changes);
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw(): void {
    this.#frame = 0;
    const { width, height, activity, hovered, selected } = this.#scene;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = this.#canvas.getContext("2d");
    context?.scale(devicePixelRatio, devicePixelRatio);
    if (context && width > 0) paint(context, this.#scene);

    const position = hovered ?? selected;
    const deeds = activity.lanes.flatMap((lane) => describe(lane, position));
    const parts = [`v${activity.versions[position]}`, ...deeds, timeText(activity.times[position] ?? 0)];
    this.#caption.textContent = parts.join(" · ");
  }
}

function describe(lane: Lane, position: number): string[] {
  const step = firstFrom(lane.positions, position);
  if (lane.positions[step] !== position) return [];
  const rows = (sign: string, count = 0): string =>
    count === 0 ? "" : sign + (count === UNCOUNTED ? "some" : count.toLocaleString("en-US"));
  const mark = (bit: number, word: string): string => ((lane.marks[step] ?? 0) & bit ? word : "");
  const words = [rows("+", lane.added[step]), rows("−", lane.removed[step])];
  return [
    [lane.name, ...words, mark(DEFINITION, "schema"), mark(MAINTENANCE, "maintenance")].filter(Boolean).join(" "),
  ];
}
