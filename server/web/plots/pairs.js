// A scatter plot of sampled rows, on any two columns that the reader chooses.
import { el, menu } from '../common/dom.js';
import { counted, digits } from '../common/format.js';
import { redraw, redrawable } from '../common/redraw.js';
import { namedAxis, plot, tightAxis, xyChart } from './plot.js';
import { bulkOf, finite, jitter } from './statistics.js';

/**
 * @typedef {PlotTable['columns'][0]} PlotColumn
 * @typedef {(place: (rows: PlotTable) => Point[], names: (string | undefined)[]) => Series[]}
 * PairSeries It gets the two columns' names, and a function that places a table's rows.
 */

const MOST_JITTERED_VALUES = 20,
  PIXELS_A_LEVEL = 17;

/**
 * Its columns, and last the row number, so that one column is enough.
 * @param {PlotTable} rows
 */
function plottable(rows) {
  return [...rows.columns, { name: 'Row number', values: rows.rows, levels: undefined }];
}

/** @param {PlotColumn} column */
function isDiscrete({ levels, values }) {
  const distinct = [...new Set(finite(values))];
  return (
    Boolean(levels) || (distinct.length <= MOST_JITTERED_VALUES && distinct.every(Number.isInteger))
  );
}

/**
 * Positions of the columns, those with most distinct values first.
 * @param {PlotTable} sample
 */
export function byVariety(sample) {
  const variety = sample.columns.map(({ values }) => new Set(values).size);
  return [...[...variety.keys()].sort((a, b) => variety[b] - variety[a]), variety.length];
}

/**
 * The range of a column's values, in all tables. A value is far if it is more than twice the
 * sample's bulk beyond that bulk.
 * @param {PlotColumn[]} column in each table, the sample first
 * @param {boolean} withFar
 */
function extentOf(column, withFar) {
  const [low, high] = bulkOf(finite(column[0].values));
  const reach = withFar || column[0].levels ? Infinity : 2 * (high - low) || Infinity;
  const near = finite(column.flatMap(({ values }) => values)).filter(
    (value) => !(value < low - reach || value > high + reach),
  );
  return { min: Math.min(...near), max: Math.max(...near) };
}

/**
 * The rows set the range, so that a wide curve cannot flatten them.
 * @param {PlotColumn} column
 * @param {{min: number, max: number}} extent
 */
function pairAxis(column, { min, max }) {
  if (column.levels) return namedAxis(column.name, column.levels);
  if (isDiscrete(column)) {
    const ends = { min: min - 0.6, max: max + 0.6 };
    return tightAxis(`${column.name} (jittered)`, { ...ends, ticks: { precision: 0 } });
  }
  const margin = 0.05 * (max - min) || 0.5;
  return tightAxis(column.name, { min: min - margin, max: max + margin });
}

/**
 * @param {PlotTable} rows
 * @param {number[]} pair
 * @param {boolean[]} jittered
 * @returns {Point[]}
 */
function pointsOf(rows, pair, jittered) {
  const shown = pair.map((c) => plottable(rows)[c]);
  return rows.rows.map((row, i) => {
    const [x, y] = shown.map(
      ({ values }, a) => (values[i] ?? NaN) + (jittered[a] ? 0.5 * jitter(row, a) : 0),
    );
    const texts = shown.map(
      ({ name, levels, values }) =>
        `${name} = ${levels?.[values[i] ?? -1] ?? digits(values[i], 6)}`,
    );
    return { x, y, note: `Row ${row}: ${texts.join(', ')}` };
  });
}

/**
 * @param {string} description
 * @param {PlotTable[]} tables the sample, and others with its columns
 * @param {number[]} start two positions
 * @param {PairSeries} draw
 * @param {(redraw: () => void) => Content} [ownMenu] which changes what `draw` gives
 */
export function pairPlot(description, tables, start, draw, ownMenu) {
  const columns = plottable(tables[0]),
    pair = start.slice(0, 2);
  let withFar = false;

  const extents = (/** @type {boolean} */ far) =>
    pair.map((c) =>
      extentOf(
        tables.map((rows) => plottable(rows)[c]),
        far,
      ),
    );

  function farRows() {
    const [across, up] = extents(false);
    const isOut = (/** @type {number} */ value, /** @type {typeof up} */ { min, max }) =>
      value < min || value > max;
    return new Set(
      tables.flatMap((rows) => {
        const points = pointsOf(rows, pair, []);
        return rows.rows.filter((_, i) => isOut(points[i].x, across) || isOut(points[i].y, up));
      }),
    ).size;
  }

  function configure() {
    const jittered = pair.map((c) => isDiscrete(columns[c]));
    const [x, y] = extents(withFar).map((extent, a) => pairAxis(columns[pair[a]], extent));
    const names = pair.map((c) => tables[0].columns[c]?.name);
    return xyChart(
      draw((rows) => pointsOf(rows, pair, jittered), names),
      x,
      y,
    );
  }

  const note = el('p', { class: 'note' }),
    range = menu('Range', ['Without far rows', 'All rows'], 0, (position) => {
      withFar = position === 1;
      redraw(drawing);
    });
  const drawing = redrawable(() => {
    const [width, height] = pair.map(
      (c) => 150 + PIXELS_A_LEVEL * (columns[c].levels?.length ?? 0),
    );
    const element = plot(description, Math.max(height, 440), configure),
      far = farRows();
    element.style.setProperty('--least-width', `${width}px`);
    range.hidden = far === 0;
    note.textContent = far && !withFar ? `The axes leave out ${counted(far, 'far row')}.` : '';
    return el('div', { class: 'scroll' }, element);
  });
  const menus = ['Across', 'Up'].map((label, a) =>
    menu(
      label,
      columns.map(({ name }) => name),
      pair[a],
      (position) => {
        pair[a] = position;
        redraw(drawing);
      },
    ),
  );
  return [
    el(
      'div',
      { class: 'controls' },
      menus,
      range,
      ownMenu?.(() => redraw(drawing)),
    ),
    drawing,
    note,
  ];
}
