// The loo job, and the compare job that ranks several of them.
import { el, section } from '../common/dom.js';
import { count, decimals, digits, percent, toSpread } from '../common/format.js';
import { shortId } from '../common/lineage.js';
import { table } from '../common/tables.js';
import { intervalChart } from '../plots/intervals.js';
import { axis, dots, faded, line, plot, themed, tightAxis, xyChart } from '../plots/plot.js';
import { flagged, tiles } from './parts.js';

/** A smaller difference may be chance. Below a few nats, its standard error is unreliable. */
const CLEAR_ERRORS = 2,
  CLEAR_NATS = 4;

/**
 * @param {Plots} plots
 * @param {number} threshold
 */
function paretoChart({ rows, pareto_k }, threshold) {
  const points = rows.map((x, i) => ({ x, y: pareto_k[i] ?? NaN, note: `Row ${x}` }));
  const limit = [rows[0], rows[rows.length - 1]].map((x) => ({ x, y: threshold }));
  return xyChart(
    [dots(points, faded(themed('full'), 0.6)), line(limit, themed('poor'), { borderDash: [5, 4] })],
    tightAxis('Row', { ticks: { precision: 0 } }, 0.01),
    axis('Pareto k'),
  );
}

/**
 * @param {Finished<LooResult>} finished
 * @returns {ResultView}
 */
function looView({ result, plots }) {
  const { elpd_loo, se, p_loo, pareto_k, k_threshold, high_k } = result;
  const suspect = pareto_k.bad + pareto_k.very_bad;
  return {
    title: `An ELPD of ${toSpread(elpd_loo, se)}`,
    summary: tiles([
      ['ELPD', toSpread(elpd_loo, se), `standard error ${digits(se, 2)}; higher is better`],
      ['Effective parameters', decimals(p_loo, 1)],
      ['Unreliable rows', flagged(count(suspect), suspect > 0), 'by Pareto k; should be 0'],
    ]),
    body: section(
      'Each row, left out in turn',
      'ELPD is the sum of each row’s log density, as predicted from the other rows. It means ' +
        'little until you compare it with another model’s. Above the dashed line, a row’s part is ' +
        'unreliable. A dot is the highest of some neighbouring rows, and pointwise.csv has all.',
      plot('Pareto k of each row', 260, () => paretoChart(plots, k_threshold)),
      high_k.length > 0 &&
        table(
          'The least reliable rows',
          ['Row', 'Pareto k'],
          high_k.map(({ row, pareto_k: k }) => [String(row), decimals(k, 2)]),
        ),
    ),
  };
}

/**
 * @param {Finished<CompareResult>} finished
 * @returns {ResultView}
 */
function compareView({ result: { models } }) {
  const names = models.map(({ job, label }) => `${shortId(job)} · ${label}`);
  const rows = models.map(({ elpd_diff, se_diff }, m) => {
    const middle = elpd_diff ?? NaN,
      sd = se_diff ?? NaN;
    const interval = { low: middle - CLEAR_ERRORS * sd, middle, high: middle + CLEAR_ERRORS * sd };
    return { name: shortId(models[m].job), mean: middle, sd, intervals: [interval] };
  });
  const isClear = rows
    .slice(1)
    .every(({ mean, intervals }) => mean < -CLEAR_NATS && intervals[0].high < 0);
  return {
    title: isClear ? 'One model predicts best' : 'No model clearly predicts best',
    summary: el('p', {}, 'The highest ELPD is that of ', el('code', {}, names[0]), '.'),
    body: section(
      'The models, best first',
      `A difference within ${CLEAR_ERRORS} standard errors, or ${CLEAR_NATS} nats, may be chance. ` +
        'The weights are those of the mix that predicts best.',
      table(
        'Models',
        ['Model', 'ELPD', 'Difference', 'Its standard error', 'Weight'],
        models.map((model, m) => [
          names[m],
          ...[model.elpd_loo, model.elpd_diff, model.se_diff].map((value) => decimals(value, 1)),
          percent(model.weight ?? NaN),
        ]),
      ),
      plot('Differences from the best model', 80 + 24 * rows.length, () =>
        intervalChart(rows, [{ label: '', colour: 'full' }], {
          name: '',
          title: `ELPD less the best one’s, with ${CLEAR_ERRORS} standard errors`,
          place: (value) => value,
        }),
      ),
    ),
  };
}

/** @type {JobType<LooResult>} */
export const LOO = {
  title: 'Cross-validation',
  follows: {
    field: 'fit',
    types: ['posterior'],
    action: 'Cross-validate',
    title: 'Cross-validate, to compare models',
    needsDataset: true,
  },
  view: looView,
};

/** @type {JobType<CompareResult>} */
export const COMPARE = {
  title: 'Comparison',
  follows: {
    field: 'loo',
    types: ['loo'],
    several: true,
    action: 'Compare with other models',
    title: 'Compare models',
  },
  usual: {
    '/loo': {
      wide: true,
      label: 'Models',
      hint: 'Two or more, of the same rows and response. Cross-validate each one’s posterior first.',
    },
  },
  view: compareView,
};
