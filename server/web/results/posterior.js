// The posterior job.
import { el, section } from '../common/dom.js';
import { count, counted, decimals, digits, percent, toSpread } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import { DATA_SCALE, intervalPlot } from '../plots/intervals.js';
import {
  area,
  densityChart,
  faded,
  figure,
  line,
  plot,
  seriesColour,
  themed,
  tightAxis,
  xyChart,
} from '../plots/plot.js';
import { finite, kernelDensity } from '../plots/statistics.js';
import { groupSections, isOverall } from './groups.js';
import { flagged, intervalOf, tiles } from './parts.js';

/** The thresholds of Vehtari and others (2021). */
const HIGHEST_RHAT = 1.01,
  LEAST_ESS = 400;
/** @type {Record<string, string>} */
const METHOD_NAMES = {
  nuts: 'NUTS',
  rwmh: 'random-walk Metropolis',
  laplace: 'Laplace approximation',
};

/** @param {Figure} rhat */
function rhatText(rhat) {
  return flagged(decimals(rhat, 3), rhat !== null && rhat > HIGHEST_RHAT);
}

/** @param {Figure} ess */
function essText(ess) {
  return ess === null ? digits(ess) : flagged(count(ess), ess < LEAST_ESS);
}

/** @param {PosteriorResult} result */
function diagnosticTiles({ parameters, method, divergences, verdict, kl }) {
  const rhats = finite(parameters.map((p) => p.rhat));
  const sizes = finite(parameters.flatMap((p) => [p.ess_bulk, p.ess_tail]));
  return tiles([
    method === 'laplace'
      ? ['Approximation', 'Gaussian', 'R-hat and ESS do not show how close it is']
      : [
          'Largest R-hat',
          rhatText(rhats.length ? rhats.reduce((a, b) => Math.max(a, b)) : null),
          `should be at most ${HIGHEST_RHAT}`,
        ],
    [
      'Fewest effective draws',
      essText(sizes.length ? sizes.reduce((a, b) => Math.min(a, b)) : null),
      `should be at least ${LEAST_ESS}`,
    ],
    method === 'nuts' && [
      'Divergences',
      flagged(count(divergences), divergences > 0),
      'should be 0',
    ],
    verdict && [
      'Verdict',
      flagged(verdict, verdict !== 'good'),
      typeof kl === 'number' && verdict !== 'unverified'
        ? `${digits(kl, 2)} nats of KL from all rows`
        : 'should be good',
    ],
  ]);
}

/** @param {PosteriorResult['parameters']} parameters */
function posteriorIntervals(parameters) {
  const rows = parameters.map((p) => ({
    name: p.name,
    mean: p.mean ?? NaN,
    sd: p.sd ?? NaN,
    intervals: [intervalOf(p)],
  }));
  return intervalPlot(
    rows,
    [{ label: '', colour: 'full' }],
    [
      DATA_SCALE,
      {
        name: 'Standardised',
        title: 'Standard deviations from zero',
        place: (value, { sd }) => value / sd,
      },
    ],
  );
}

/**
 * @param {string} label
 * @param {PosteriorResult['parameters']} parameters
 * @param {number} interval
 */
function summaryTable(label, parameters, interval) {
  const ends = [-1, 0, 1].map((side) => `${digits(50 + 50 * side * interval, 4)}%`);
  const headers = ['Name', 'Mean', 'SD', ...ends, 'P(> 0)', 'Bulk ESS', 'Tail ESS', 'R-hat'];
  return paged('Parameters', parameters, 100, (page) =>
    table(
      label,
      headers,
      page.map((p) => [
        p.name,
        ...[p.mean, p.sd, ...Object.values(intervalOf(p))].map((value) => toSpread(value, p.sd)),
        decimals(p.p_positive ?? null, 2),
        essText(p.ess_bulk),
        essText(p.ess_tail),
        rhatText(p.rhat),
      ]),
    ),
  );
}

/**
 * @param {string} name
 * @param {Figure[][]} chains
 * @param {number} thin
 */
function densityAndTrace(name, chains, thin) {
  const density = () =>
    densityChart([
      area(kernelDensity(finite(chains.flat())), themed('full')),
      ...chains.map((chain, c) =>
        line(kernelDensity(finite(chain)), faded(seriesColour(c), 0.6), { borderWidth: 0.8 }),
      ),
    ]);
  const sameWidth = (/** @type {{width: number}} */ scale) => {
    scale.width = Math.max(scale.width, 60);
  };
  const trace = () =>
    xyChart(
      chains.map((chain, c) =>
        line(
          chain.map((y, i) => ({ x: 1 + i * thin, y: y ?? NaN })),
          faded(seriesColour(c), 0.6),
          { borderWidth: 0.6 },
        ),
      ),
      tightAxis('', { beginAtZero: true, grid: { drawOnChartArea: false } }),
      tightAxis('', { ticks: { maxTicksLimit: 6 }, afterFit: sameWidth }),
    );
  return figure(
    name,
    el(
      'div',
      { class: 'density-and-trace' },
      plot(`Density of ${name}`, 120, density),
      plot(`Trace of ${name}`, 120, trace),
    ),
  );
}

/** @param {PosteriorResult} result */
function sourceText({ coreset, corrected, resolved, rows }) {
  if (!coreset || resolved.algorithm === 'all') return counted(rows, 'row');
  return `a ${corrected ? 'corrected ' : ''}coreset of ${counted(rows, 'row')}`;
}

/**
 * @param {Finished<PosteriorResult>} finished
 * @returns {ResultView}
 */
function posteriorView({ job, result, plots: { draws, thin } }) {
  const { resolved, derived = [] } = result,
    interval = result.interval ?? 0.9,
    parameters = result.parameters.filter(({ name }) => isOverall(name, resolved)),
    traced = draws
      .map((chains, j) => ({ name: result.parameters[j].name, chains }))
      .filter(({ name }) => isOverall(name, resolved)),
    effects = result.parameters.length - parameters.length,
    chains = ('chains' in job.spec && job.spec.chains) || 0;
  const limits = [
    thin > 1 && ` One draw in ${thin} is shown.`,
    traced.length < parameters.length && ` Only the first ${traced.length} parameters are plotted.`,
    draws[0]?.length < chains &&
      ` Only the first ${draws[0].length} of ${chains} chains are drawn.`,
  ];
  return {
    title:
      counted(parameters.length, 'parameter') +
      `${effects ? ` and ${counted(effects, 'group effect')}` : ''}, from ` +
      sourceText(result),
    summary: diagnosticTiles(result),
    body: [
      section(
        'Intervals',
        `Medians and ${percent(interval)} intervals.`,
        posteriorIntervals(parameters),
      ),
      section(
        'Summaries and diagnostics',
        'ESS is the effective number of draws, for the centre and for the tails. A “!” marks a ' +
          'suspect figure.',
        summaryTable('Summaries', parameters, interval),
      ),
      derived.length > 0 &&
        section('Derived quantities', '', summaryTable('Derived quantities', derived, interval)),
      groupSections(result.parameters, resolved, interval),
      section(
        'Densities and traces',
        [
          'A colour is a chain, after warm-up. Chains that have mixed cannot be told apart.',
          limits,
        ],
        paged('Parameters', traced, 6, (page) =>
          page.map(({ name, chains }) => densityAndTrace(name, chains, thin)),
        ),
      ),
    ],
  };
}

/** @type {JobType<PosteriorResult>} */
export const POSTERIOR = {
  title: 'Posterior',
  purpose: 'Fit a model, and draw its parameters.',
  oneStep: true,
  follows: {
    field: 'coreset',
    types: ['coreset'],
    action: 'Sample its posterior',
    title: 'Sample the coreset’s posterior',
    omits: ['dataset', 'model', 'missing'],
  },
  usual: { '/rows': {}, '/method': {}, '/chains': {}, '/draws': {} },
  facts: ({ method, chains, draws }) => [
    `${METHOD_NAMES[method] ?? method}, ${counted(chains, 'chain')} of ${counted(draws, 'draw')}`,
  ],
  view: posteriorView,
};
