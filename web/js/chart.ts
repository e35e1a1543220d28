// Charts. They are a bundle of their own, so that only those who draw one download Chart.js.

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  type Scale,
  type ScaleOptions,
  Tooltip,
} from "chart.js";
import { arrange, type Drawing, MAX_SERIES, type Page, type Plot, type Point } from "./chart-points.ts";
import { timeMarks } from "./chart-time.ts";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

type Canvas = Chart<"bar" | "line", Point[]>;

const LABEL_CHARACTERS = 24;
const TIME_MARK_PIXELS = 90;
/** On a line with more points than this, they would run together. */
const MARKED_POINTS = 40;

export class Figure {
  #canvas = Object.assign(document.createElement("canvas"), { role: "img", tabIndex: 0 });
  /** The point that the keys have reached, for screen readers. */
  #reading = Object.assign(document.createElement("p"), { className: "reading", ariaLive: "polite" });
  #chart?: Canvas;
  #cursor = { datasetIndex: 0, index: -1 };
  #repaint = (): void => {};
  #themeSwitch = new MutationObserver(() => this.#repaint());
  #listening = new AbortController();

  constructor(parent: Element) {
    parent.append(this.#canvas, this.#reading);
    const { signal } = this.#listening;
    this.#canvas.addEventListener("keydown", (event) => this.#move(event), { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#repaint(), { signal });
    this.#themeSwitch.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  }

  /** Says which rows are left out. */
  draw(page: Page, shape: Plot["shape"], x: number, y: Uint32Array, by?: number): string {
    const drawing = arrange(page, { shape, x, y: [...new Set(y)], by });
    const name = (column: number): string => page.columns[column]?.name ?? "";
    const titles = { x: name(x), y: [...y].map(name).join(", "), hasLegend: by !== undefined || y.length > 1 };
    const split = by === undefined ? "" : `, for each ${name(by)}`;
    this.#canvas.ariaLabel = `A ${shape} chart of ${titles.y} by ${titles.x}${split}. Arrow keys read its points.`;
    this.#reading.textContent = "";
    this.#cursor = { datasetIndex: 0, index: -1 };
    this.#repaint = (): void => {
      this.#chart?.destroy();
      this.#chart = new Chart(this.#canvas, configuration(drawing, shape, titles, this.#canvas));
    };
    this.#repaint();
    return drawing.note;
  }

  destroy(): void {
    this.#listening.abort();
    this.#themeSwitch.disconnect();
    this.#chart?.destroy();
  }

  /** Left and right move along a series, up and down between them. */
  #move(event: KeyboardEvent): void {
    const along = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key] ?? 0;
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
    const chart = this.#chart;
    if (!chart || !(along || across) || event.altKey || event.metaKey) return;
    event.preventDefault();
    // Elsewhere these keys step through the snapshots.
    event.stopPropagation();
    const within = (at: number, length = 0): number => Math.max(Math.min(at, length - 1), 0);
    const datasetIndex = within(this.#cursor.datasetIndex + across, chart.data.datasets.length);
    const series = chart.data.datasets[datasetIndex];
    this.#cursor = { datasetIndex, index: within(this.#cursor.index + along, series?.data.length) };
    const point = series?.data[this.#cursor.index];
    if (!point) return;
    this.#reading.textContent = `${point.xText}, ${series.label}: ${point.yText}`;
    chart.setActiveElements([this.#cursor]);
    chart.tooltip?.setActiveElements([this.#cursor], { x: 0, y: 0 });
    chart.update();
  }
}

function configuration(
  drawing: Drawing,
  shape: Plot["shape"],
  titles: { x: string; y: string; hasLegend: boolean },
  canvas: HTMLElement,
): ChartConfiguration<"bar" | "line", Point[]> {
  // A canvas knows neither variables nor `light-dark()`.
  const colour = (name: string): string => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  Chart.defaults.color = colour("text-soft");
  const [line, text] = [colour("line"), colour("text")];
  const points = drawing.series.reduce((sum, series) => sum + series.points.length, 0);
  const isCrowded = drawing.series.some((series) => series.points.length > MARKED_POINTS);

  const datasets = drawing.series.map(({ name, points: data }, index) => {
    const solid = colour(`series-${(index % MAX_SERIES) + 1}`);
    const seeThrough = solid.replace(/^rgb\((.*)\)$/, `rgba($1, ${points > 1000 ? 0.35 : 0.75})`);
    // A point between two gaps has no line to show it.
    const isAlone = (at: number): boolean => (data[at - 1]?.y ?? data[at + 1]?.y ?? null) === null;
    const style = {
      bar: { borderRadius: 2, maxBarThickness: 64 },
      line: { borderWidth: 1.75, pointRadius: data.map((_, at) => (isCrowded && !isAlone(at) ? 0 : 2)) },
      scatter: { showLine: false, backgroundColor: seeThrough, pointBorderWidth: 0, pointRadius: isCrowded ? 2.5 : 4 },
    };
    return { label: name, data, borderColor: solid, backgroundColor: solid, ...style[shape] };
  });
  const title = (name: string) => ({ display: true, text: clipped(name, 60), font: { weight: 600 } });
  const point = (item?: { raw: unknown }): Point | undefined => item?.raw as Point | undefined;

  return {
    type: shape === "bar" ? "bar" : "line",
    data: { labels: drawing.labels, datasets },
    options: {
      animation: false,
      locale: "en",
      maintainAspectRatio: false,
      parsing: false,
      interaction: { mode: "nearest", axis: shape === "bar" ? "x" : "xy", intersect: false },
      scales: {
        x: {
          ...horizontal(drawing),
          title: title(titles.x),
          border: { color: colour("line-strong") },
          grid: { color: line, drawOnChartArea: shape === "scatter", drawTicks: drawing.axis !== "labels" },
        } as ScaleOptions<"linear">,
        y: { title: title(titles.y), border: { display: false }, grid: { color: line }, ticks: { maxTicksLimit: 8 } },
      },
      plugins: {
        legend: {
          display: titles.hasLegend,
          align: "end",
          labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7 },
        },
        tooltip: {
          backgroundColor: colour("raised"),
          borderColor: colour("line-strong"),
          borderWidth: 1,
          titleColor: text,
          bodyColor: text,
          padding: 9,
          boxPadding: 4,
          usePointStyle: true,
          // Thousands of points may lie on one spot.
          filter: (_, index) => index < MAX_SERIES,
          callbacks: {
            title: ([item]) => clipped(point(item)?.xText ?? "", 80),
            label: (item) => `${clipped(item.dataset.label ?? "", 40)}: ${point(item)?.yText}`,
          },
        },
      },
    },
  };
}

function horizontal({ axis, labels, series }: Drawing): object {
  if (axis === "labels") {
    const callback = (at: number): string => clipped(labels[at] ?? "", LABEL_CHARACTERS);
    return { type: "category", offset: true, ticks: { callback, padding: 8 } };
  }
  if (axis === "number") {
    const places = series.flatMap(({ points }) => points.map((point) => point.x));
    // A year is not written 2,013.
    const format = { useGrouping: places.some((place) => Math.abs(place) >= 10_000) };
    const precision = places.every(Number.isInteger) ? 0 : undefined;
    return { type: "linear", ticks: { format, precision, maxRotation: 0 } };
  }
  let marks = new Map<number, string>();
  const afterBuildTicks = (scale: Scale): void => {
    marks = timeMarks(scale.min, scale.max, Math.max(scale.chart.width / TIME_MARK_PIXELS, 2), axis === "date");
    scale.ticks = [...marks.keys()].map((value) => ({ value }));
  };
  const callback = (moment: number): string | undefined => marks.get(moment);
  return { type: "linear", bounds: "data", afterBuildTicks, ticks: { callback, maxRotation: 0 } };
}

function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
