// A forest plot: a row a parameter, with an interval from each of one or more posteriors.
import { el, menu } from '../common/dom.js';
import { toSpread } from '../common/format.js';
import { redraw } from '../common/redraw.js';
import { paged } from '../common/tables.js';
import { axis, dots, line, namedAxis, plot, themed, xyChart } from './plot.js';

/**
 * @typedef {{low: number, middle: number, high: number}} Interval
 * @typedef {{name: string, mean: number, sd: number, intervals: Interval[]}} IntervalRow
 * @typedef {{label: string, colour: string}} IntervalSource
 * @typedef {{name: string, title: string, place: (value: number, row: IntervalRow) => number}}
 * Scale
 */

/** @type {Scale} */
export const DATA_SCALE = { name: 'Data units', title: 'Value', place: (value) => value };

/**
 * @param {IntervalRow[]} rows
 * @param {IntervalSource[]} sources
 * @param {Scale} scale
 */
export function intervalChart(rows, sources, scale) {
  const series = sources.flatMap(({ label, colour }, s) => {
    const offset = 0.3 * (s - (sources.length - 1) / 2);
    const marks = rows.map((row, r) => {
      const { low, middle, high } = row.intervals[s];
      const text = (/** @type {number} */ value) => toSpread(value, row.sd);
      const note = `${row.name}: ${text(middle)} (${text(low)} to ${text(high)})`;
      return [low, middle, high, NaN].map((x) => ({ x: scale.place(x, row), y: r + offset, note }));
    });
    return [
      dots(
        marks.map((mark) => mark[1]),
        themed(colour),
        { label, pointRadius: 3.5 },
      ),
      line(marks.flat(), themed(colour), { borderWidth: 2 }),
    ];
  });
  const zeroInBold = (/** @type {{tick?: {value: number}}} */ { tick }) =>
    themed(tick?.value === 0 ? 'edge' : 'grid');
  return xyChart(
    series,
    axis(scale.title, { grid: { color: zeroInBold } }),
    namedAxis(
      '',
      rows.map((row) => row.name),
      { reverse: true, grid: { display: false } },
    ),
  );
}

/**
 * @param {IntervalRow[]} rows
 * @param {IntervalSource[]} sources
 * @param {Scale[]} scales
 */
export function intervalPlot(rows, sources, scales) {
  let scale = scales[0];
  const pages = paged('Parameters', rows, 30, (page) =>
    plot('Intervals of each parameter', 90 + page.length * (16 + 4 * sources.length), () =>
      intervalChart(page, sources, scale),
    ),
  );
  const choice = menu(
    'Scale',
    scales.map(({ name }) => name),
    0,
    (position) => {
      scale = scales[position];
      element.querySelectorAll('bcore-plot').forEach(redraw);
    },
  );
  const element = el(
    'div',
    { class: 'with-controls' },
    scales.length > 1 && el('div', { class: 'controls' }, choice),
    pages,
  );
  return element;
}
