// The predictive_check job: the table beside tables that the fit simulates.
import { el, section } from '../common/dom.js';
import { decimals, digits, percent } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import {
  axis,
  dots,
  faded,
  figure,
  line,
  namedAxis,
  plot,
  themed,
  xyChart,
} from '../plots/plot.js';
import { flagged, strataOf } from './parts.js';

const SURPRISING_TAIL = 0.01;

/** @param {Figure} p */
function isSurprising(p) {
  return p !== null && Math.min(p, 1 - p) < SURPRISING_TAIL;
}

/**
 * The observed shares over the interval of the simulated ones.
 * @param {{observed: number, lower: Figure, upper: Figure}[]} bins
 * @param {number[]} places
 * @param {object} across the axis
 */
function sharesChart(bins, places, across) {
  const observed = bins.map((bin, b) => ({ x: places[b], y: bin.observed }));
  const simulated = bins.flatMap(({ lower, upper }, b) =>
    [lower, upper, NaN].map((y) => ({ x: places[b], y: y ?? NaN })),
  );
  return xyChart(
    [
      dots(observed, themed('ink'), { label: 'Observed', pointRadius: 3 }),
      line(simulated, faded(themed('full'), 0.5), {
        label: 'Simulated',
        borderWidth: 7,
        borderCapStyle: 'round',
      }),
    ],
    across,
    axis('Share of rows', { beginAtZero: true, ticks: { callback: percent } }),
  );
}

/**
 * A count's bins end halfway between whole numbers.
 * @param {{from: Figure, to: Figure}} bin
 */
function binName({ from, to }) {
  if (from === null) return `below ${digits(to, 4)}`;
  const isOneCount = to === from + 1 && Number.isInteger(from + 0.5);
  return isOneCount ? digits(from + 0.5, 9) : `from ${digits(from, 4)}`;
}

/** @param {NonNullable<PredictiveCheckResult['distribution']>} bins */
function distributionPlot(bins) {
  const names = bins.map(binName);
  const across = () => namedAxis('The response', names, { grid: { display: false } });
  const element = plot('The response, observed and simulated', 360, () =>
    sharesChart(bins, [...bins.keys()], across()),
  );
  element.style.setProperty('--least-width', `${80 + 14 * bins.length}px`);
  return el('div', { class: 'scroll' }, element);
}

/** @param {NonNullable<PredictiveCheckResult['calibration']>} bins */
function calibrationPlots(bins) {
  return paged('Classes', [...new Set(bins.map((bin) => bin.class))], 4, (page) =>
    page.map((name) => {
      const own = bins.filter((bin) => bin.class === name),
        chances = own.map(({ predicted }) => predicted ?? NaN);
      return figure(
        `Class ${name}`,
        plot(`Calibration of ${name}`, 280, () =>
          sharesChart(own, chances, axis('Predicted chance')),
        ),
      );
    }),
  );
}

/**
 * @param {Finished<PredictiveCheckResult>} finished
 * @returns {ResultView}
 */
function predictiveCheckView({ result }) {
  const { statistics, findings, distribution, calibration, by, interval } = result;
  return {
    title: findings.length ? 'The fit misses something' : 'No clear misfit',
    summary:
      findings.length > 0 &&
      el(
        'ul',
        {},
        findings.map((finding) => el('li', {}, finding)),
      ),
    body: [
      section(
        calibration ? 'Calibration' : 'The response’s distribution',
        `A bar holds ${percent(interval ?? 0.9)} of the tables that the fit simulates. ` +
          'With a good model, most dots lie on their bars.',
        distribution && distributionPlot(distribution),
        calibration && calibrationPlots(calibration),
      ),
      section(
        'Statistics',
        'p is the share of simulated tables whose statistic is above the observed one. A “!” marks ' +
          `a p within ${SURPRISING_TAIL} of 0 or 1.`,
        paged('Statistics', statistics, 100, (page) =>
          table(
            'Statistics',
            ['Statistic', 'Observed', 'Simulated mean', 'Lower', 'Upper', 'p'],
            page.map((s) => [
              [s.name, ...strataOf(s, by)].join(', '),
              ...[s.observed, s.mean, s.lower, s.upper].map((value) => digits(value, 4)),
              flagged(decimals(s.p, 3), isSurprising(s.p)),
            ]),
          ),
        ),
      ),
    ],
  };
}

/** @type {JobType<PredictiveCheckResult>} */
export const PREDICTIVE_CHECK = {
  title: 'Predictive check',
  follows: {
    field: 'fit',
    types: ['posterior'],
    action: 'Check the fit',
    title: 'Check the fit against the data',
    needsDataset: true,
  },
  usual: { '/by': {} },
  facts: ({ by }) => [by && `by ${by}`],
  view: predictiveCheckView,
};
