// Chart.js in an element that draws when it joins the page, and again for a new theme or for paper.
import { el } from '../common/dom.js';
import { digits } from '../common/format.js';
import { isPrinting } from '../common/redraw.js';
import { distinctLabels } from './labels.js';

const MOST_LETTERS = 32;
const darkTheme = matchMedia('(prefers-color-scheme: dark)');

/**
 * One of base.css's variables.
 * @param {string} name
 */
export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} position */
export function seriesColour(position) {
  const colours = themed('series').split(' ');
  return colours[position % colours.length];
}

/**
 * @param {string} colour as #rrggbb
 * @param {number} opacity
 */
export function faded(colour, opacity) {
  return (
    colour +
    Math.round(255 * opacity)
      .toString(16)
      .padStart(2, '0')
  );
}

class PlotElement extends HTMLElement {
  /**
   * @param {string} description
   * @param {() => PlotConfig} configure
   */
  constructor(description, configure) {
    super();
    const canvas = el('canvas', { role: 'img', 'aria-label': description });
    this.append(canvas);
    this.erase = () => Chart.getChart(canvas)?.destroy();
    this.draw = () => {
      this.erase();
      Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        devicePixelRatio: isPrinting() ? 2 : devicePixelRatio,
        color: themed('muted'),
        borderColor: themed('grid'),
      });
      Chart.defaults.font.family = themed('sans');
      new Chart(canvas, configure());
    };
    this.addEventListener('redraw', this.draw);
  }

  connectedCallback() {
    this.draw();
    darkTheme.addEventListener('change', this.draw);
  }

  disconnectedCallback() {
    darkTheme.removeEventListener('change', this.draw);
    this.erase();
  }
}
customElements.define('bcore-plot', PlotElement);

/**
 * @param {string} description for those who cannot see it
 * @param {number} height in pixels
 * @param {() => PlotConfig} configure
 */
export function plot(description, height, configure) {
  const element = new PlotElement(description, configure);
  element.className = 'redrawable';
  element.style.height = `${height}px`;
  return element;
}

/**
 * A linear axis.
 * @param {string} title
 * @param {Record<string, any>} [options]
 */
export function axis(title, { ticks, grid, ...options } = {}) {
  return {
    type: 'linear',
    title: { display: title !== '', text: title },
    grid: { borderColor: themed('rule'), ...grid },
    ticks: {
      maxTicksLimit: 10,
      maxRotation: 0,
      includeBounds: false,
      callback: (/** @type {number} */ value) => digits(value, 12),
      ...ticks,
    },
    ...options,
  };
}

/**
 * An axis that ends where the data do. Chart.js's own `bounds: 'data'` has no round ticks.
 * @param {string} title
 * @param {Record<string, any>} [options]
 * @param {number} [margin] beyond each end, as a share of the range
 */
export function tightAxis(title, options, margin = 0) {
  /** @typedef {{min: number, max: number, ticks: {value: number}[]}} Extent */
  let min = 0,
    max = 0;
  return axis(title, {
    afterDataLimits: (/** @type {Extent} */ scale) => {
      const beyond = margin * (scale.max - scale.min);
      scale.min = min = scale.min - beyond;
      scale.max = max = scale.max + beyond;
    },
    afterBuildTicks: (/** @type {Extent} */ scale) => {
      const ticks = scale.ticks.filter(({ value }) => value >= min && value <= max);
      Object.assign(scale, { min, max, ticks });
    },
    ...options,
  });
}

/**
 * An axis with a name at each of 0, 1, …
 * @param {string} title
 * @param {string[]} names
 */
export function namedAxis(title, names, options = {}) {
  let labels = names;
  return axis(title, {
    min: -0.6,
    max: names.length - 0.4,
    afterBuildTicks: (/** @type {{ticks: object[], chart: Record<string, number>}} */ scale) => {
      scale.ticks = names.map((_, value) => ({ value }));
      labels = distinctLabels(names, Math.floor(Math.min(scale.chart.width / 22, MOST_LETTERS)));
    },
    ticks: {
      autoSkip: false,
      maxRotation: 90,
      color: themed('ink'),
      callback: (/** @type {number} */ position) => labels[position],
    },
    ...options,
  });
}

/**
 * Series with a label are in the legend, and points with a note have a tooltip.
 * @param {Series[]} datasets
 * @param {object} x
 * @param {object} y
 * @returns {PlotConfig}
 */
export function xyChart(datasets, x, y) {
  /** @typedef {{raw: Point}} Hovered */
  const legend = {
    display: datasets.some((series) => series.label),
    align: 'end',
    onClick: null,
    labels: {
      usePointStyle: true,
      boxHeight: 7,
      filter: (/** @type {{text?: string}} */ item) => item.text,
      sort: (/** @type {{datasetIndex: number}} */ a, /** @type {typeof a} */ b) =>
        a.datasetIndex - b.datasetIndex,
    },
  };
  const tooltip = {
    displayColors: false,
    filter: (/** @type {Hovered} */ item) => item.raw.note,
    callbacks: { label: (/** @type {Hovered} */ item) => item.raw.note },
  };
  return {
    type: 'scatter',
    data: { datasets },
    options: { scales: { x, y }, plugins: { legend, tooltip } },
  };
}

/**
 * @param {Point[]} data
 * @param {string} colour
 * @param {Partial<Series>} [style]
 * @returns {Series}
 */
export function line(data, colour, style) {
  return {
    data,
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.5,
    pointRadius: 0,
    pointHoverRadius: 0,
    ...style,
  };
}

/**
 * @param {Point[]} data
 * @param {string} colour
 * @param {Partial<Series>} [style]
 * @returns {Series}
 */
export function dots(data, colour, style) {
  return {
    data,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 0,
    pointRadius: 2.2,
    ...style,
  };
}

/**
 * A filled curve.
 * @param {Point[]} data
 * @param {string} colour
 */
export function area(data, colour) {
  return line(data, colour, { fill: 'origin', backgroundColor: faded(colour, 0.18) });
}

/**
 * Densities over one parameter, with no vertical scale.
 * @param {Series[]} curves
 */
export function densityChart(curves) {
  return xyChart(
    curves,
    tightAxis('', { grid: { drawOnChartArea: false }, ticks: { maxTicksLimit: 7 } }),
    tightAxis('', { display: false, beginAtZero: true }, 0.02),
  );
}

/**
 * @param {string} caption
 * @param {...Content} content
 */
export function figure(caption, ...content) {
  return el('figure', {}, el('figcaption', {}, caption), content);
}
