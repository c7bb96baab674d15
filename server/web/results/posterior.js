// The report of a posterior.
import { el, paged, section, table } from '../common/dom.js';
import { count, counted, decimals, digits, toSpread } from '../common/format.js';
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
import { flagged, tiles } from './parts.js';

/** The thresholds of Vehtari and others (2021). */
const HIGHEST_RHAT = 1.01,
  LEAST_ESS = 400;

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
          rhatText(rhats.length ? Math.max(...rhats) : null),
          `should be at most ${HIGHEST_RHAT}`,
        ],
    [
      'Fewest effective draws',
      essText(sizes.length ? Math.min(...sizes) : null),
      `should be at least ${LEAST_ESS}`,
    ],
    method === 'nuts' && [
      'Divergences',
      flagged(count(divergences), divergences > 0),
      'should be 0',
    ],
    verdict && [
      'The coreset’s verdict',
      flagged(verdict, verdict !== 'good'),
      `KL of ${digits(kl ?? null, 2)} nats`,
    ],
  ]);
}

/** @param {PosteriorResult['parameters']} parameters */
function posteriorIntervals(parameters) {
  const rows = parameters.map((p) => ({
    name: p.name,
    mean: p.mean ?? NaN,
    sd: p.sd ?? NaN,
    intervals: [{ low: p.q05 ?? NaN, middle: p.q50 ?? NaN, high: p.q95 ?? NaN }],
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

/** @param {PosteriorResult['parameters']} parameters */
function summaryTable(parameters) {
  const headers = ['Parameter', 'Mean', 'SD', '5%', '50%', '95%', 'Bulk ESS', 'Tail ESS', 'R-hat'];
  return paged('Parameters', parameters, 100, (page) =>
    table(
      'Summaries',
      headers,
      page.map((p) => [
        p.name,
        ...[p.mean, p.sd, p.q05, p.q50, p.q95].map((value) => toSpread(value, p.sd)),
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

/**
 * @param {PosteriorResult} result
 * @param {Plots} plots
 * @returns {ResultView}
 */
export function posteriorView(result, { draws, thin }) {
  const { parameters } = result;
  const limits = [
    thin > 1 && ` One draw in ${thin} is shown.`,
    draws.length < parameters.length && ` Only the first ${draws.length} parameters are plotted.`,
  ];
  return {
    title:
      `${counted(parameters.length, 'parameter')}, from ` +
      (result.coreset ? 'a coreset' : counted(result.rows, 'row')),
    summary: diagnosticTiles(result),
    body: [
      section('Intervals', 'Medians and 90% intervals.', posteriorIntervals(parameters)),
      section(
        'Summaries and diagnostics',
        'ESS is the effective number of draws, for the centre and for the tails. A “!” marks a ' +
          'suspect figure.',
        summaryTable(parameters),
      ),
      section(
        'Densities and traces',
        [
          'A colour is a chain, after warm-up. Chains that have mixed cannot be told apart.',
          limits,
        ],
        paged('Parameters', draws, 6, (page, first) =>
          page.map((chains, j) => densityAndTrace(parameters[first + j].name, chains, thin)),
        ),
      ),
    ],
  };
}
