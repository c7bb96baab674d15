// The report of a Dirichlet-process mixture.
import { el, paged, section, table } from '../common/dom.js';
import { count, counted, digits, percent, toSpread } from '../common/format.js';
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
import { average, ellipse, finite } from '../plots/statistics.js';
import { flagged, tiles } from './parts.js';

/** @typedef {MixtureResult['clusters'][0]} Cluster */

const MOST_IN_LEGEND = 20,
  MOST_TABLED_COLUMNS = 12;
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

/** Positions of the sample's columns, first those whose variance lies most between clusters. */
function bySeparation(/** @type {Plots['sample']} */ { columns, cluster = [] }) {
  const separation = columns.map(({ values }) => {
    const centre = average(finite(values));
    /** @type {Map<number, {sum: number, size: number}>} */
    const groups = new Map();
    let total = 0;
    values.forEach((value, i) => {
      const deviation = (value ?? centre) - centre,
        { sum = 0, size = 0 } = groups.get(cluster[i]) ?? {};
      groups.set(cluster[i], { sum: sum + deviation, size: size + 1 });
      total += deviation ** 2;
    });
    return (
      [...groups.values()].reduce((between, { sum, size }) => between + sum ** 2 / size, 0) /
        total || 0
    );
  });
  const best = [...columns.keys()].sort((a, b) => separation[b] - separation[a]).slice(0, 2);
  return [...best.sort((a, b) => a - b), columns.length];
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
  return pairPlot('Rows coloured by cluster', sample, bySeparation(sample), (place, names) => {
    const points = place(sample),
      [i, j] = names.map((name) => columns.findIndex((c) => c === name));
    const outlines =
      i < 0 || j < 0
        ? []
        : clusters.map((cluster, k) =>
            line(
              ellipse(
                { x: cluster.mean[i], y: cluster.mean[j] },
                covarianceOf(cluster, i, i),
                covarianceOf(cluster, i, j),
                covarianceOf(cluster, j, j),
              ),
              seriesColour(k),
            ),
          );
    return [
      ...outlines,
      ...present.map((k) =>
        dots(
          points
            .filter((_, row) => labels[row] === k)
            .map((point) => ({ ...point, note: `${point.note}, cluster ${k}` })),
          faded(seriesColour(k), 0.65),
          {
            label: k < MOST_IN_LEGEND ? `Cluster ${k}` : '',
            pointRadius: 2.6,
            pointStyle: CLUSTER_SHAPES[Math.floor(k / colourCount()) % CLUSTER_SHAPES.length],
          },
        ),
      ),
    ];
  });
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

/** @param {MixtureResult} result */
function clusterTable({ clusters, resolved }) {
  const columns = resolved.columns.slice(0, MOST_TABLED_COLUMNS);
  const hidden = resolved.columns.length - columns.length;
  return [
    paged('Clusters', clusters, 50, (page, first) =>
      table(
        'Clusters',
        ['Cluster', 'Weight', 'Rows', ...columns],
        page.map((cluster, k) => [
          String(first + k),
          percent(cluster.weight),
          count(cluster.rows),
          ...columns.map((_, c) => {
            const sd = Math.sqrt(covarianceOf(cluster, c, c));
            return `${toSpread(cluster.mean[c], sd)} (${toSpread(sd, sd)})`;
          }),
        ]),
      ),
    ),
    el(
      'p',
      { class: 'note' },
      'Each column’s mean, and its standard deviation within the cluster.',
      hidden > 0 && ` The job’s result has ${counted(hidden, 'more column')}.`,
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
 * @param {MixtureResult} result
 * @param {Plots} plots
 * @returns {ResultView}
 */
export function mixtureView(result, { sample }) {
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
