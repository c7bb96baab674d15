// The effects job: what a column does to the mean response, in the response's units.
import { section } from '../common/dom.js';
import { decimals, digits, percent, toSpread } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import { DATA_SCALE, intervalPlot } from '../plots/intervals.js';
import { axis, faded, line, plot, seriesColour, tightAxis, xyChart } from '../plots/plot.js';
import { strataOf } from './parts.js';

/** @typedef {NonNullable<EffectsResult['predictions']>[0]} Effect */

/**
 * @param {Effect} effect
 * @param {Draft} spec
 */
function effectName(effect, spec) {
  const { value } = effect;
  const own = typeof value === 'number' ? digits(value, 6) : (value ?? spec.variable);
  return [own, ...strataOf(effect, spec.by)].join(', ');
}

/**
 * @param {string} label
 * @param {Effect[]} effects
 * @param {Draft} spec
 */
function effectTable(label, effects, spec) {
  return paged('Rows', effects, 50, (page) =>
    table(
      label,
      [spec.variable, 'Mean', 'SD', 'Lower', 'Upper', 'P(> 0)'],
      page.map((e) => [
        effectName(e, spec),
        ...[e.mean, e.sd, e.lower, e.upper].map((value) => toSpread(value, e.sd)),
        decimals(e.p_positive, 2),
      ]),
    ),
  );
}

/**
 * @param {Effect[]} effects
 * @param {Draft} spec
 */
function effectIntervals(effects, spec) {
  const rows = effects.map((e) => ({
    name: effectName(e, spec),
    mean: e.mean ?? NaN,
    sd: e.sd ?? NaN,
    intervals: [{ low: e.lower ?? NaN, middle: e.mean ?? NaN, high: e.upper ?? NaN }],
  }));
  return intervalPlot(rows, [{ label: '', colour: 'full' }], [DATA_SCALE]);
}

/**
 * A curve with its band for each stratum, a few at a time.
 * @param {Effect[]} predictions
 * @param {Draft} spec
 */
function effectCurves(predictions, spec) {
  const stratumOf = (/** @type {Effect} */ effect) => strataOf(effect, spec.by).join(', ');
  /** @type {(label: string, position: number) => Series[]} */
  const curve = (label, position) => {
    const own = predictions.filter((effect) => stratumOf(effect) === label),
      colour = seriesColour(position);
    const along = (/** @type {'mean' | 'lower' | 'upper'} */ part) =>
      own.map((effect) => ({ x: Number(effect.value), y: effect[part] ?? NaN }));
    const band = { borderWidth: 0, backgroundColor: faded(colour, 0.18) };
    return [
      line(along('mean'), colour, { label, borderWidth: 2 }),
      line(along('lower'), colour, band),
      line(along('upper'), colour, { ...band, fill: '-1' }),
    ];
  };
  return paged('Curves', [...new Set(predictions.map(stratumOf))], 6, (page) =>
    plot(`The mean response along ${spec.variable}`, 360, () =>
      xyChart(page.flatMap(curve), tightAxis(spec.variable), axis('Mean response')),
    ),
  );
}

/**
 * @param {Finished<EffectsResult>} finished
 * @returns {ResultView}
 */
function effectsView({ job, result }) {
  /** @type {Draft} */
  const spec = job.spec;
  const { predictions = [], contrasts, ratios, slopes } = result;
  /** @type {(title: string, explanation: string, effects?: Effect[]) => Content} */
  const tabled = (title, explanation, effects = []) =>
    effects.length > 0 && section(title, explanation, effectTable(title, effects, spec));
  return {
    title: `The effect of ${spec.variable}`,
    body: [
      tabled('Slopes', `The mean response’s change for a unit of ${spec.variable}.`, slopes),
      section(
        'Predictions',
        `The mean response over all rows, with ${spec.variable} set to each value. ` +
          `Intervals hold ${percent(spec.interval ?? 0.9)}.`,
        (slopes?.length ? effectCurves : effectIntervals)(predictions, spec),
        effectTable('Predictions', predictions, spec),
      ),
      tabled('Contrasts', 'Each prediction less the first.', contrasts),
      tabled('Ratios', 'Each prediction over the first.', ratios),
    ],
  };
}

/** @type {JobType<EffectsResult>} */
export const EFFECTS = {
  title: 'Effects',
  follows: {
    field: 'fit',
    types: ['posterior'],
    action: 'Show effects',
    title: 'What a column does to the response',
    needsDataset: true,
  },
  usual: { '/variable': { label: 'Column' }, '/by': {}, '/values': {} },
  facts: ({ variable, by }) => [`column ${variable}`, by && `by ${by}`],
  view: effectsView,
};
