// The dpmm job: a Dirichlet-process mixture.
import { el, menu, section } from '../common/dom.js';
import { count, counted, digits, percent, toSpread } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import { pairPlot } from '../plots/pairs.js';
import {
  axis,
  dots,
  faded,
  line,
  plot,
  seriesColour,
  themed,
  tightAxis,
  xyChart,
} from '../plots/plot.js';
import { separatingPair } from '../plots/separation.js';
import { ellipse } from '../plots/statistics.js';
import { flagged, tiles } from './parts.js';

/**
 * @typedef {MixtureResult['clusters'][0]} Cluster
 * @typedef {import('../plots/pairs.js').PairSeries} PairSeries
 */

const MOST_IN_LEGEND = 20,
  COLUMNS_A_PAGE = 6;
/** Once the colours run out, the shape tells clusters apart. */
const CLUSTER_SHAPES = /** @type {const} */ (['circle', 'triangle', 'rect', 'rectRot']);

/**
 * A wide covariance comes as its diagonal.
 * @param {Cluster} cluster
 * @param {number} i
 * @param {number} j
 */
function covarianceOf({ covariance }, i, j) {
  const row = covariance[i];
  if (Array.isArray(row)) return row[j];
  return i === j ? row : 0;
}

/**
 * A prediction has no `clusters`, and so no ellipses.
 * @param {Plots['sample']} sample
 * @param {Cluster[]} clusters
 * @param {string[]} columns
 */
export function clusterPlot(sample, clusters = [], columns = []) {
  const labels = sample.cluster ?? [],
    present = [...new Set(labels)].sort((a, b) => a - b);
  const colourCount = () => themed('series').split(' ').length;
  let picked = -1;
  const isDimmed = (/** @type {number} */ k) => picked >= 0 && k !== picked;
  const picker = (/** @type {() => void} */ redraw) =>
    menu('Pick out', ['No cluster', ...present.map((k) => `Cluster ${k}`)], 0, (position) => {
      picked = present[position - 1] ?? -1;
      redraw();
    });
  /** @type {PairSeries} */
  const draw = (place, names) => {
    const points = place(sample),
      [i, j] = names.map((name) => columns.findIndex((c) => c === name));
    const isCrowded = picked < 0 && clusters.length > colourCount();
    const outlines = clusters.flatMap((cluster, k) =>
      i < 0 || j < 0 || isDimmed(k)
        ? []
        : line(
            ellipse(
              { x: cluster.mean[i], y: cluster.mean[j] },
              covarianceOf(cluster, i, i),
              covarianceOf(cluster, i, j),
              covarianceOf(cluster, j, j),
            ),
            faded(seriesColour(k), isCrowded ? 0.2 : 1),
          ),
    );
    return [
      ...outlines,
      ...present.map((k, rank) =>
        dots(
          points
            .filter((_, row) => labels[row] === k)
            .map((point) => ({ ...point, note: `${point.note}, cluster ${k}` })),
          isDimmed(k) ? faded(themed('edge'), 0.2) : faded(seriesColour(k), 0.65),
          {
            label: rank < MOST_IN_LEGEND ? `Cluster ${k}` : '',
            pointRadius: 2.6,
            pointStyle: CLUSTER_SHAPES[Math.floor(k / colourCount()) % CLUSTER_SHAPES.length],
          },
        ),
      ),
    ];
  };
  const unnamed = present.length - MOST_IN_LEGEND,
    unsampled = clusters.length - present.length;
  return [
    pairPlot(
      'Rows coloured by cluster',
      [sample],
      separatingPair(sample.columns, labels),
      draw,
      picker,
    ),
    el(
      'p',
      { class: 'note' },
      unnamed > 0 && `The legend leaves out ${counted(unnamed, 'light cluster')}. `,
      unsampled > 0 && `The sample has no row of ${counted(unsampled, 'cluster')}.`,
    ),
  ];
}

/**
 * @param {Cluster[]} clusters
 * @returns {PlotConfig}
 */
function weightChart(clusters) {
  const data = clusters.map(({ weight }) => weight);
  return {
    type: 'bar',
    data: {
      labels: data.map((_, k) => String(k)),
      datasets: [
        { data, backgroundColor: data.map((_, k) => seriesColour(k)), maxBarThickness: 56 },
      ],
    },
    options: {
      plugins: { legend: { display: false } },
      scales: {
        x: { title: { display: true, text: 'Cluster' }, grid: { display: false } },
        y: axis('Weight', { ticks: { callback: percent, maxTicksLimit: 6 } }),
      },
    },
  };
}

/**
 * To the precision of the fitted spread, which is never 0.
 * @param {Cluster} cluster
 * @param {number} column
 */
function meanAndSpread(cluster, column) {
  const fitted = Math.sqrt(covarianceOf(cluster, column, column));
  const mean = (cluster.rows_mean ?? cluster.mean)[column];
  return `${toSpread(mean, fitted)} (${toSpread(cluster.rows_sd?.[column] ?? fitted, fitted)})`;
}

/** @param {MixtureResult} result */
function clusterTable({ clusters, resolved }) {
  return [
    el(
      'p',
      { class: 'note' },
      clusters[0].rows_sd
        ? 'The mean of the cluster’s rows in each column, and their standard deviation.'
        : 'The mean of each fitted normal, and its spread, to which the prior and rounding add.',
    ),
    paged('Clusters', clusters, 50, (page, first) =>
      paged('Columns', resolved.columns, COLUMNS_A_PAGE, (columns, firstColumn) =>
        table(
          'Clusters',
          ['Cluster', 'Weight', 'Rows', ...columns],
          page.map((cluster, k) => [
            String(first + k),
            percent(cluster.weight),
            count(cluster.rows),
            ...columns.map((_, c) => meanAndSpread(cluster, firstColumn + c)),
          ]),
        ),
      ),
    ),
  ];
}

/** @param {MixtureResult['elbo']} elbo */
function elboChart(elbo) {
  const points = elbo.map(({ value, after, components }, i) => ({
    x: i + 1,
    y: value ?? NaN,
    note: `${digits(value, 7)}, with ${counted(components, 'component')}`,
    after,
  }));
  const marks = ['epoch', 'merge', 'delete', 'split'].map((label, m) =>
    dots(
      points.filter(({ after }) => after === label),
      seriesColour(m),
      { label, pointRadius: m ? 4.5 : 2.5, pointStyle: CLUSTER_SHAPES[m] },
    ),
  );
  return xyChart(
    [...marks.filter(({ data }) => data.length), line(points, themed('edge'))],
    tightAxis('Evaluation', { ticks: { precision: 0 } }, 0.02),
    axis('ELBO in nats'),
  );
}

/**
 * @param {Finished<MixtureResult>} finished
 * @returns {ResultView}
 */
function mixtureView({ result, plots: { sample } }) {
  const { clusters, alpha, elbo, rows, resolved } = result;
  const converged = result.stop_reason === 'converged';
  return {
    title: `${counted(clusters.length, 'cluster')} in ${counted(rows, 'row')}`,
    summary: tiles([
      ['Heaviest cluster', percent(clusters[0].weight), counted(clusters[0].rows, 'row')],
      [
        'Concentration α',
        digits(alpha.shape / alpha.rate, 2),
        `posterior SD ${digits(Math.sqrt(alpha.shape) / alpha.rate, 2)}`,
      ],
      ['ELBO', digits(elbo.at(-1)?.value ?? null, 6), 'nats, on all rows'],
      [
        'Converged',
        flagged(converged ? 'yes' : 'no', !converged),
        `after ${counted(result.iterations, 'iteration')}`,
      ],
    ]),
    body: [
      section(
        'Clusters',
        `A sample of ${counted(sample.rows.length, 'row')}, each in the colour of its likeliest ` +
          'cluster. An ellipse holds 95% of a cluster’s normal distribution on these two columns.',
        clusterPlot(sample, clusters, resolved.columns),
      ),
      section(
        'Weights',
        'Clusters are numbered from 0, heaviest first, as in labels.csv.',
        plot('The weight of each cluster', 200, () => weightChart(clusters)),
        clusterTable(result),
      ),
      section(
        'Evidence lower bound',
        'After each epoch, and after each merge, deletion or split that raised it.',
        plot('The ELBO as the fit went on', 260, () => elboChart(elbo)),
      ),
    ],
  };
}

/** @type {JobType<MixtureResult>} */
export const MIXTURE = {
  title: 'Mixture',
  purpose: 'Find clusters, without saying how many.',
  usual: {
    '/columns': { wide: true, hint: '' },
    '/covariance': { hint: 'The shape of a cluster.' },
    '/truncation': {},
  },
  facts: ({ covariance, columns }) => [
    columns && (columns.length > 4 ? counted(columns.length, 'column') : columns.join(', ')),
    `${covariance} covariance`,
  ],
  view: mixtureView,
};
