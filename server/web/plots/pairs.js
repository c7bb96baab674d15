// A scatter plot of sampled rows, on any two columns that the reader chooses.
import { el, fill, menu } from '../common/dom.js';
import { digits } from '../common/format.js';
import { namedAxis, plot, tightAxis, xyChart } from './plot.js';
import { jitter } from './statistics.js';

const MOST_JITTERED_VALUES = 12;

/**
 * Its columns, and last the row number, so that one column is enough.
 * @param {PlotTable} rows
 */
function plottable(rows) {
  return [...rows.columns, { name: 'Row number', values: rows.rows, levels: undefined }];
}

/**
 * How far apart a discrete column's values are, or 0.
 * @param {PlotTable['columns'][0]} column
 */
function stepOf({ levels, values }) {
  const distinct = [...new Set(values)];
  return levels || (distinct.length <= MOST_JITTERED_VALUES && distinct.every(Number.isInteger))
    ? 1
    : 0;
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
 * `draw` gets the two columns' names, and a function that places the rows of any table with the
 * sample's columns.
 * @param {string} description
 * @param {PlotTable} sample
 * @param {number[]} start two positions
 * @param {(place: (rows: PlotTable) => Point[], names: (string | undefined)[]) => Series[]} draw
 */
export function pairPlot(description, sample, start, draw) {
  const columns = plottable(sample),
    pair = start.slice(0, 2),
    holder = el('div');

  function configure() {
    const steps = pair.map((c) => stepOf(columns[c]));
    const place = (/** @type {PlotTable} */ rows) => {
      const shown = pair.map((c) => plottable(rows)[c]);
      return rows.rows.map((row, i) => {
        const [x, y] = shown.map(
          ({ values }, a) => (values[i] ?? NaN) + 0.5 * steps[a] * jitter(row, a),
        );
        const texts = shown.map(
          ({ name, levels, values }) =>
            `${name} = ${levels?.[values[i] ?? -1] ?? digits(values[i], 6)}`,
        );
        return { x, y, note: `Row ${row}: ${texts.join(', ')}` };
      });
    };
    const [x, y] = pair.map((c, a) => {
      const { name, levels } = columns[c];
      if (levels) return namedAxis(name, levels);
      if (!steps[a]) return tightAxis(name, {}, 0.03);
      return tightAxis(`${name} (jittered)`, { ticks: { precision: 0 } }, 0.05);
    });
    return xyChart(
      draw(
        place,
        pair.map((c) => sample.columns[c]?.name),
      ),
      x,
      y,
    );
  }

  const redraw = () => fill(holder, plot(description, 440, configure));
  const menus = ['Across', 'Up'].map((label, a) =>
    menu(
      label,
      columns.map(({ name }) => name),
      pair[a],
      (position) => {
        pair[a] = position;
        redraw();
      },
    ),
  );
  redraw();
  return [el('div', { class: 'controls' }, menus), holder];
}
