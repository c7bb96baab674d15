// The coreset job. A check shows the same of its model.
import { disclosure, el, section } from '../common/dom.js';
import { count, counted, decimals, digits, percent, toSpread } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import { DATA_SCALE, intervalPlot } from '../plots/intervals.js';
import { byVariety, pairPlot } from '../plots/pairs.js';
import {
  area,
  axis,
  densityChart,
  dots,
  faded,
  figure,
  line,
  namedAxis,
  plot,
  themed,
  xyChart,
} from '../plots/plot.js';
import { NORMAL_Q95, normalCurve } from '../plots/statistics.js';
import { isOverall } from './groups.js';
import { tiles, verdictNotice } from './parts.js';

/** @typedef {Quality['parameters']} Compared */

/** @param {Figure} kl */
function klText(kl) {
  return kl === null ? 'infinite' : digits(kl, 2);
}

/**
 * How far the coreset moves a mean, in full-data standard deviations.
 * @param {Compared[0]} p
 */
function shiftOf(p) {
  return ((p.coreset_mean ?? NaN) - (p.mean ?? NaN)) / (p.sd ?? NaN);
}

/** On a scale of log₁₀, over the verdicts' bands. An infinite KL is at the right edge. */
function klChart(/** @type {Quality} */ { kl, uniform_kl }) {
  const powers = [kl, uniform_kl].map((value) => Math.log10(Math.max(value ?? Infinity, 1e-12)));
  const known = powers.filter(Number.isFinite);
  const min = Math.floor(Math.min(-2, ...known) - 0.5),
    max = Math.ceil(Math.max(1, ...known) + 0.5);
  const band = (/** @type {string} */ verdict, /** @type {number[]} */ ends) =>
    line(
      ends.map((x) => ({ x, y: -0.6 })),
      faded(themed(verdict), 0.5),
      {
        label: verdict,
        pointStyle: 'rect',
        borderWidth: 0,
        fill: { value: 1.6 },
        pointBackgroundColor: faded(themed(verdict), 0.5),
        backgroundColor: faded(themed(verdict), 0.17),
      },
    );
  const marks = [kl, uniform_kl].map((value, y) =>
    dots(
      [{ x: Math.min(powers[y], max), y, note: klText(value) }],
      themed(y ? 'muted' : 'coreset'),
      { pointRadius: 7, pointHoverRadius: 8 },
    ),
  );
  const callback = (/** @type {number} */ power) => digits(10 ** power, 1);
  return xyChart(
    [...marks, band('good', [min, -1]), band('fair', [-1, 0]), band('poor', [0, max])],
    axis('KL in nats, on a log scale', {
      min,
      max,
      ticks: { precision: 0, maxTicksLimit: 12, callback },
    }),
    namedAxis('', ['Coreset', 'Uniform'], { reverse: true, grid: { display: false } }),
  );
}

/** @param {Compared} parameters */
function overlaidDensities(parameters) {
  const key = el(
    'p',
    { class: 'key' },
    el('span', { class: 'of-full' }, 'All rows'),
    el('span', { class: 'of-coreset' }, 'Coreset'),
  );
  return el(
    'div',
    { class: 'with-controls' },
    key,
    paged('Parameters', parameters, 12, (page) =>
      el(
        'div',
        { class: 'multiples' },
        page.map((p) =>
          figure(
            p.name,
            plot(`Both posteriors of ${p.name}`, 105, () =>
              densityChart([
                line(normalCurve(p.coreset_mean, p.coreset_sd), themed('coreset'), {
                  borderDash: [5, 4],
                  borderWidth: 2.2,
                }),
                area(normalCurve(p.mean, p.sd), themed('full')),
              ]),
            ),
          ),
        ),
      ),
    ),
  );
}

/** @param {Compared} parameters */
function comparedIntervals(parameters) {
  const interval = (/** @type {Figure} */ mean, /** @type {Figure} */ sd) => {
    const middle = mean ?? NaN,
      reach = NORMAL_Q95 * (sd ?? NaN);
    return { low: middle - reach, middle, high: middle + reach };
  };
  const rows = parameters.map((p) => ({
    name: p.name,
    mean: p.mean ?? NaN,
    sd: p.sd ?? NaN,
    intervals: [interval(p.mean, p.sd), interval(p.coreset_mean, p.coreset_sd)],
  }));
  const sources = [
    { label: 'All rows', colour: 'full' },
    { label: 'Coreset', colour: 'coreset' },
  ];
  return intervalPlot(rows, sources, [
    {
      name: 'Standardised',
      title: 'Standard deviations from the full-data mean',
      place: (value, { mean, sd }) => (value - mean) / sd,
    },
    DATA_SCALE,
  ]);
}

/** @param {Compared} parameters */
function comparedTable(parameters) {
  const headers = ['Parameter', 'Mean', 'SD', 'Coreset mean', 'Coreset SD', 'Shift in SD'];
  return paged('Parameters', parameters, 100, (page) =>
    table(
      'Both posteriors',
      headers,
      page.map((p) => [
        p.name,
        ...[p.mean, p.sd, p.coreset_mean, p.coreset_sd].map((value) => toSpread(value, p.sd)),
        decimals(shiftOf(p), 3),
      ]),
    ),
  );
}

/**
 * @param {CoresetResult} result
 * @param {Plots} plots
 */
function chosenRows({ size, resolved }, { sample, chosen }) {
  const heaviest = Math.max(...chosen.weight),
    order = byVariety(sample);
  const response = sample.columns.findIndex(({ name }) => name === resolved.response);
  const start = response < 0 ? order : [order.filter((c) => c !== response)[0], response];
  // In pixels. The circles' total area is bounded, so that many heavy rows do not hide the sample.
  const total = chosen.weight.reduce((sum, weight) => sum + weight);
  const largest = Math.min(15, 70 * Math.sqrt(heaviest / total));
  const span = [...new Set([Math.min(...chosen.weight), heaviest].map((end) => digits(end)))];
  const radii = chosen.weight.map((weight) =>
    Math.max(largest * Math.sqrt(weight / heaviest), 1.5),
  );
  const unplotted = (resolved.columns?.length ?? 0) - sample.columns.length;
  const some = chosen.rows.length < size ? `${count(chosen.rows.length)} of the` : 'The';
  return section(
    'The chosen rows',
    `${some} chosen rows, over a sample of ${counted(sample.rows.length, 'row')}. ` +
      `A circle’s area is its weight: ${span.join(' to ')}.` +
      (unplotted > 0 ? ` The model has ${counted(unplotted, 'more column')} than the menus.` : ''),
    pairPlot('The chosen rows over a sample of the data', [sample, chosen], start, (place) => [
      dots(place(sample), faded(themed('full'), 0.35), { label: 'Sample', order: 1 }),
      dots(
        place(chosen).map((point, i) => ({
          ...point,
          note: `${point.note}, weight ${digits(chosen.weight[i])}`,
        })),
        themed('coreset'),
        {
          label: 'Coreset',
          pointRadius: radii,
          pointHoverRadius: radii,
          borderWidth: 1.2,
          backgroundColor: faded(themed('coreset'), 0.25),
        },
      ),
    ]),
  );
}

/**
 * @param {Finished<CoresetResult>} finished
 * @returns {ResultView}
 */
export function coresetView({ job, result, plots }) {
  const { quality, size, rows } = result,
    parameters = quality.parameters.filter(({ name }) => isOverall(name, result.resolved));
  const fromDraws = quality.parameters_from === 'draws';
  const [worst] = quality.parameters
    .filter((p) => Number.isFinite(shiftOf(p)))
    .sort((a, b) => Math.abs(shiftOf(b)) - Math.abs(shiftOf(a)));
  return {
    title: `${count(size)} of ${counted(rows, 'row')}`,
    summary: [
      verdictNotice(quality.verdict, job.spec),
      tiles([
        ['Rows kept', percent(size / rows), `${count(size)} of ${count(rows)}`],
        job.spec.type === 'coreset' &&
          job.spec.algorithm === 'auto' && [
            'Algorithm',
            result.resolved.algorithm === 'all' ? 'all rows' : result.resolved.algorithm,
            'chosen as the quickest',
          ],
        ['KL of the coreset', klText(quality.kl), 'nats; good is at most 0.1'],
        ['KL of a uniform sample', klText(quality.uniform_kl), 'nats, at the same size'],
        worst && [
          'Largest shift of a mean',
          `${digits(Math.abs(shiftOf(worst)), 2)} SD`,
          worst.name,
        ],
      ]),
    ],
    body: [
      parameters.length > 0 && [
        section(
          'The two posteriors',
          [
            fromDraws
              ? 'Each parameter from all rows and from the coreset. The posterior is not Gaussian: ' +
                'these curves show only the mean and standard deviation of a short NUTS run.'
              : 'Each parameter from all rows and from the coreset, by Laplace approximation.',
            parameters.length < quality.parameters.length &&
              ' The effects of groups’ levels and the coefficients of smooths are left out.',
          ],
          overlaidDensities(parameters),
        ),
        section(
          'Intervals',
          (fromDraws
            ? 'Means ± 1.64 standard deviations, from NUTS draws.'
            : 'Means and 90% intervals, by Laplace approximation.') +
            ' With a good coreset, each pair lines up.',
          comparedIntervals(parameters),
          disclosure('The numbers', comparedTable(parameters)),
        ),
      ],
      section(
        'Against a uniform sample',
        'The KL divergence between each one’s posterior and the full posterior. Smaller is closer.',
        plot(
          `KL of ${klText(quality.kl)}, against ${klText(quality.uniform_kl)} for a uniform sample`,
          170,
          () => klChart(quality),
        ),
      ),
      plots.sample.columns.length > 0 && chosenRows(result, plots),
      section(
        'What the verdict covers',
        '',
        el(
          'p',
          {},
          'It is about compression, not fit, and about this model only. Before you change the ' +
            'model or its priors, check the coreset under the new one, or build another. Do not ' +
            'cross-validate on these rows.',
        ),
      ),
    ],
  };
}

/** @type {JobType<CoresetResult>} */
export const CORESET = {
  title: 'Coreset',
  purpose: 'Find a few weighted rows with the table’s posterior.',
  usual: {
    '/size': { hint: 'The most rows. Left empty, the coreset grows until it meets the target.' },
    '/target_kl': { hint: 'In nats. With no size either, 0.01, or 0.05 if corrected or auto.' },
  },
  facts: ({ algorithm, size, target_kl }) => [
    algorithm,
    size && `size ${count(size)}`,
    target_kl && `target KL ${digits(target_kl)}`,
  ],
  view: coresetView,
};
