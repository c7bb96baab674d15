// Group terms. Their levels may be a million, so tables leave them to one plot for each term.
import { el, menu, section } from '../common/dom.js';
import { count, counted, digits, percent } from '../common/format.js';
import { isPrinting, redraw, redrawable } from '../common/redraw.js';
import { DATA_SCALE, intervalChart } from '../plots/intervals.js';
import { axis, faded, figure, line, plot, themed, tightAxis, xyChart } from '../plots/plot.js';
import { intervalOf } from './parts.js';

/**
 * @typedef {import('../plots/intervals.js').Interval & {name: string, sd: number}} Level
 * @typedef {PosteriorResult['parameters']} Summaries
 */

const MOST_NAMED_LEVELS = 40,
  NAMED_AT_EACH_END = 8,
  MOST_STROKES = 500;

/**
 * Whether a parameter is anything but a level's effect, r_g[level,term], or a smooth's coefficient.
 * @param {string} name
 * @param {Grouped} model
 */
export function isOverall(name, { groups = [], smooths = [], parameters = [] }) {
  const ofLevel = groups.some(
    (group) =>
      name.startsWith(`r_${group.name}[`) && group.terms.some((term) => name.endsWith(`,${term}]`)),
  );
  return (
    !ofLevel &&
    !smooths.some(({ first, columns }) => parameters.slice(first, first + columns).includes(name))
  );
}

/**
 * One term's effects, by rising median.
 * @param {Summaries} parameters
 * @param {Group} group
 * @param {number} term
 * @returns {Level[]}
 */
function sortedLevels(parameters, { name, terms, levels, first }, term) {
  return Array.from({ length: levels }, (_, level) => {
    const p = parameters[first + level * terms.length + term];
    return {
      name: p.name.slice(`r_${name}[`.length, -`,${terms[term]}]`.length),
      sd: p.sd ?? NaN,
      ...intervalOf(p),
    };
  }).sort((a, b) => (a.middle || 0) - (b.middle || 0));
}

/**
 * @param {string} description
 * @param {Level[]} levels
 */
function namedLevels(description, levels) {
  const rows = levels.map((level) => ({ ...level, mean: level.middle, intervals: [level] }));
  return plot(description, 70 + 18 * rows.length, () =>
    intervalChart(rows, [{ label: '', colour: 'full' }], DATA_SCALE),
  );
}

/**
 * Neighbours that would share a pixel share a stroke, which covers all their intervals.
 * @param {Level[]} levels
 * @param {number} size levels in a stroke
 */
function rankedChart(levels, size) {
  const strokes = [],
    medians = [];
  for (let start = 0; start < levels.length; start += size) {
    const some = levels.slice(start, start + size),
      centre = Math.floor(some.length / 2),
      { name, middle } = some[centre],
      x = start + centre + 1;
    const low = Math.min(...some.map((level) => level.low)),
      high = Math.max(...some.map((level) => level.high));
    strokes.push({ x, y: low }, { x, y: high }, { x, y: NaN });
    medians.push({ x, y: middle, note: `${name}: ${digits(middle)}` });
  }
  return xyChart(
    [
      line(medians, themed('ink'), { pointHitRadius: 4 }),
      line(strokes, faded(themed('full'), 0.55)),
    ],
    tightAxis('Levels, in order', { grid: { display: false }, ticks: { precision: 0 } }, 0.01),
    axis('Effect'),
  );
}

/**
 * @param {string} name of the group and the term
 * @param {Level[]} levels
 */
function levelsFigure(name, levels) {
  if (levels.length <= MOST_NAMED_LEVELS) {
    return figure(name, namedLevels(`Levels of ${name}`, levels));
  }
  const size = Math.ceil(levels.length / MOST_STROKES);
  const ends = [...levels.slice(0, NAMED_AT_EACH_END), ...levels.slice(-NAMED_AT_EACH_END)];
  return figure(
    name,
    plot(`Levels of ${name}`, 280, () => rankedChart(levels, size)),
    el(
      'p',
      { class: 'note' },
      size > 1 && `Each stroke covers the intervals of ${count(size)} neighbours. `,
      `These are the ${NAMED_AT_EACH_END} lowest and highest:`,
    ),
    namedLevels(`The extremes of ${name}`, ends),
  );
}

/**
 * @param {Summaries} parameters
 * @param {Grouped} model
 * @param {number} interval
 */
export function groupSections(parameters, { groups = [] }, interval) {
  return groups.map((group) => {
    let shown = 0;
    const figures = redrawable(() =>
      group.terms.map(
        (term, t) =>
          (t === shown || isPrinting()) &&
          levelsFigure(`${group.name}, ${term}`, sortedLevels(parameters, group, t)),
      ),
    );
    const choice = menu('Term', group.terms, 0, (term) => {
      shown = term;
      redraw(figures);
    });
    return section(
      `${counted(group.levels, 'level')} of ${group.name}`,
      `How each differs from the population: medians and ${percent(interval)} intervals, in order.`,
      group.terms.length > 1 && el('div', { class: 'controls' }, choice),
      figures,
    );
  });
}
