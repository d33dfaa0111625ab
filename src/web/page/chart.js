// A stacked chart over time, drawn by dygraphs. That library writes labels as HTML, so it is given
// only numbers and dates: the names of queues stay in our own legend.

import { clock, day, number } from "./format.js";

/**
 * `layers` go from the top down, and each colour is a CSS variable. `ceiling` is a dashed line.
 * @typedef {{times: number[], layers: {colour: string, values: number[]}[], ceiling?: number[]}}
 *   Plot
 */

// Its legend would also set a style attribute, which the content security policy forbids.
Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

/**
 * Stacked here, since dygraphs would put the ceiling on the stack too.
 * @param {Plot} plot
 */
function rowsOf({ times, layers, ceiling }) {
  return times.map((time, index) => {
    let sum = 0;
    return [time, ...layers.map(({ values }) => (sum += values[index])), ceiling?.[index] ?? null];
  });
}

/** @param {Date} date */
function timeLabel(date) {
  return date.getHours() || date.getMinutes() ? clock(date.getTime()) : day(date.getTime());
}

/**
 * Times are whole minutes, and slots whole numbers, however little there is to show.
 * @param {Function} ticker
 * @param {number} unit
 */
function wholeTicks(ticker, unit) {
  return (/** @type {unknown[]} */ ...args) =>
    ticker(...args).filter((/** @type {{v: number}} */ tick) => tick.v % unit === 0);
}

/** @param {HTMLElement} element @param {Plot} plot */
function optionsOf(element, { times, layers, ceiling }) {
  // An empty layer would leave a fringe of its colour on the one below.
  const plot = {
    times,
    layers: layers.filter(({ values }) => values.some(Boolean)).reverse(),
    ceiling,
  };
  const style = getComputedStyle(element);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  const rows = rowsOf(plot);

  const top = Math.max(1, ...rows.map((row) => Math.max(...row.slice(-2).map(Number))));
  return {
    file: rows.map(([time, ...values]) => [new Date(Number(time)), ...values]),
    labels: ["time", ...plot.layers.map((_, index) => `layer${index}`), "ceiling"],
    colors: [...plot.layers.map((layer) => colour(layer.colour)), colour("soft")],
    series: { ceiling: { fillGraph: false, strokeWidth: 1.5, strokePattern: [5, 4] } },
    fillGraph: true,
    fillAlpha: 1,
    strokeWidth: 0,
    highlightCircleSize: 0,
    rightGap: 0,
    valueRange: [0, 1.08 * top],
    gridLineColor: colour("line"),
    gridLineWidth: 1,
    axisLineColor: colour("line"),
    axisLabelFontSize: 12,
    interactionModel: {},
    axes: {
      x: {
        drawGrid: false,
        pixelsPerLabel: 70,
        axisLabelFormatter: timeLabel,
        ticker: wholeTicks(Dygraph.dateTicker, 60000),
      },
      y: {
        pixelsPerLabel: 26,
        axisLabelWidth: 10 + 7 * number(1.08 * top).length,
        axisLabelFormatter: (/** @type {number} */ value) => number(value),
        ticker: wholeTicks(Dygraph.numericTicks, 1),
      },
    },
  };
}

export class Chart {
  /** @param {(index: number | null) => void} point Is told which sample the mouse is on. */
  constructor(point) {
    this.point = point;
    /** @type {{graph: Dygraph, element: HTMLElement, plot: Plot} | undefined} */
    this.shown = undefined;
    this.watcher = new ResizeObserver(() => this.shown?.graph.resize());
  }

  /** @param {HTMLElement} element @param {Plot} plot */
  show(element, plot) {
    if (this.shown?.element === element && this.shown.plot === plot) return;
    // Made afresh, since the number of series may have changed.
    this.close();
    const { file, ...options } = optionsOf(element, plot);
    const graph = new Dygraph(element, file, {
      ...options,
      highlightCallback: (/** @type {any[]} */ ...[, , , row]) => this.point(row),
    });
    this.shown = { graph, element, plot };
    this.watcher.observe(element);
  }

  /**
   * How many pixels from the left a time is.
   * @param {number} time
   */
  place(time) {
    return this.shown?.graph.toDomXCoord(time) ?? 0;
  }

  close() {
    this.watcher.disconnect();
    this.shown?.graph.destroy();
    this.shown = undefined;
  }
}
