// The predict job. Its plots are of a sample of the rows, and its metrics of all.
import { section } from '../common/dom.js';
import { count, counted, digits, percent } from '../common/format.js';
import { isPrinting, redrawable } from '../common/redraw.js';
import { paged, table } from '../common/tables.js';
import { axis, dots, faded, line, plot, themed, xyChart } from '../plots/plot.js';
import { average, finite, histogram } from '../plots/statistics.js';
import { clusterPlot } from './mixture.js';
import { tiles } from './parts.js';

/** @typedef {{row: number, observed: number, prediction: number, position: number}} Scored */
/** @typedef {[header: string, values: Figure[] | undefined, text: (value: number) => string]} Measure */

const MOST_TABLED_CLASSES = 30,
  CALIBRATION_GROUPS = 10,
  ROWS_A_PAGE = 15;

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Figure[]} values
 */
function histogramSection(title, explanation, values) {
  const data = histogram(finite(values));
  return section(
    title,
    explanation,
    plot(`Histogram: ${title}`, 240, () => ({
      type: 'bar',
      data: {
        datasets: [{ data, backgroundColor: faded(themed('full'), 0.7), categoryPercentage: 1 }],
      },
      options: {
        plugins: { legend: { display: false } },
        scales: { x: axis(title, { grid: { display: false } }), y: axis('Sampled rows') },
      },
    })),
  );
}

/**
 * Points against the line y = x.
 * @param {Series} series
 * @param {string} x
 * @param {string} y
 */
function agreementChart(series, x, y) {
  const across = series.data.map((point) => point.x);
  const diagonal = [Math.min(...across), Math.max(...across)].map((end) => ({ x: end, y: end }));
  return xyChart(
    [line(diagonal, themed('ink'), { borderDash: [5, 4], borderWidth: 1 }), series],
    axis(x),
    axis(y),
  );
}

/**
 * @param {Scored[]} scored
 * @param {Plots['sample']} sample
 */
function observedNumbers(scored, { q05 = [], q95 = [] }) {
  const inside = scored.filter(
    ({ observed, position }) => observed >= q05[position] && observed <= q95[position],
  );
  const points = scored.map(({ row, observed, prediction }) => ({
    x: prediction,
    y: observed,
    note: `Row ${row}: predicted ${digits(prediction, 4)}, observed ${digits(observed, 6)}`,
  }));
  return section(
    'Observed against predicted',
    `Of a sample of ${counted(scored.length, 'row')}, ` +
      `${percent(inside.length / scored.length)} lie inside their 90% predictive interval. ` +
      'On the dashed line, the two agree.',
    plot('Observed against predicted values', 420, () =>
      agreementChart(dots(points, faded(themed('full'), 0.45)), 'Predicted', 'Observed'),
    ),
  );
}

/**
 * @param {Scored[]} scored
 * @param {string[]} classes
 */
function confusion(scored, classes) {
  if (classes.length > MOST_TABLED_CLASSES) {
    return section(
      'Observed against predicted',
      `There are ${count(classes.length)} classes, too many for a table of counts.`,
    );
  }
  const counts = classes.map(() => classes.map(() => 0));
  for (const { observed, prediction } of scored) counts[observed][prediction]++;
  return section(
    'Observed against predicted',
    `Counts in a sample of ${counted(scored.length, 'row')}.`,
    table(
      'Observed against predicted classes',
      ['Observed', ...classes.map((name) => `Predicted ${name}`)],
      counts.map((row, k) => [classes[k], ...row.map(count)]),
    ),
  );
}

/**
 * @param {Scored[]} scored
 * @param {number[]} probability
 */
function calibration(scored, probability) {
  const sureness = (/** @type {Scored} */ { position }) => probability[position];
  const sorted = [...scored].sort((a, b) => sureness(a) - sureness(b));
  const size = Math.ceil(sorted.length / CALIBRATION_GROUPS);
  const points = Array.from({ length: Math.ceil(sorted.length / size) }, (_, g) => {
    const group = sorted.slice(g * size, (g + 1) * size),
      x = average(group.map(sureness));
    const y = average(group.map(({ observed, prediction }) => Number(observed === prediction)));
    return {
      x,
      y,
      note: `${percent(x)} sure and ${percent(y)} right, in ${counted(group.length, 'row')}`,
    };
  });
  return section(
    'Calibration',
    'Sampled rows in equal groups, by the probability of their predicted class. ' +
      'On the dashed line, the model is right as often as it expects.',
    plot('Share right against predicted probability', 320, () =>
      agreementChart(
        dots(points, themed('full'), { pointRadius: 5 }),
        'Predicted probability',
        'Share right',
      ),
    ),
  );
}

/**
 * @param {Plots['sample']} sample
 * @param {string[]} classes
 * @returns {Content}
 */
function predictionSections(sample, classes) {
  const { prediction, probability, observed = [], log_density = [] } = sample;
  if (!prediction) {
    return [
      sample.cluster &&
        section(
          'Clusters',
          `A sample of ${counted(sample.rows.length, 'row')}, coloured by likeliest cluster.`,
          clusterPlot(sample),
        ),
      histogramSection(
        'Log density',
        'The rows far to the left are those that the fit explains worst.',
        log_density,
      ),
    ];
  }
  const scored = observed.flatMap((value, position) =>
    value === null
      ? []
      : [
          {
            row: sample.rows[position],
            observed: value,
            prediction: prediction[position],
            position,
          },
        ],
  );
  if (!probability) {
    return [
      scored.length > 0 && observedNumbers(scored, sample),
      histogramSection('Predictions', 'The posterior mean of the response.', prediction),
    ];
  }
  return [
    scored.length > 0 && [confusion(scored, classes), calibration(scored, probability)],
    histogramSection('Probability of the predicted class', 'How sure the model is.', probability),
  ];
}

/**
 * @param {Plots['sample']} sample
 * @param {string[]} classes
 * @param {number} rows how many there are in all
 */
function predictedValues(sample, classes, rows) {
  const response = (/** @type {number} */ value) =>
    sample.probability ? classes[value] : digits(value, 5);
  /** @type {Measure[]} */
  const chances = (sample.survival ?? []).map(({ time, values }) => [
    `Survival past ${time}`,
    values,
    percent,
  ]);
  /** @type {Measure[]} */
  const measures = [
    ['Prediction', sample.prediction, response],
    ['Probability', sample.probability, percent],
    ['5%', sample.q05, response],
    ['95%', sample.q95, response],
    ['Median', sample.median, response],
    ...chances,
    ['Observed', sample.observed?.some((v) => v !== null) ? sample.observed : undefined, response],
    ['Cluster', sample.cluster, String],
    ['Log density', sample.log_density, (value) => digits(value, 4)],
  ];
  const present = measures.filter(([, values]) => values);
  return section(
    'Predicted values',
    [
      sample.rows.length < rows && `A sample of ${counted(sample.rows.length, 'row')}. `,
      'Rows are numbered from 0, and predictions.csv has them all.',
      sample.q05 && ' A new observation lies between 5% and 95% nine times in ten.',
      sample.median && ' The prediction is the mean. The file has intervals for the median too',
      sample.median && (chances.length > 0 ? ', and for survival past every time.' : '.'),
    ],
    paged('Rows', sample.rows, ROWS_A_PAGE, (page, first) =>
      table(
        'Predicted values',
        ['Row', ...present.map(([header]) => header)],
        page.map((row, i) => [
          String(row),
          ...present.map(([, values, text]) => {
            const value = values?.[first + i] ?? null;
            return value === null ? digits(value) : text(value);
          }),
        ]),
      ),
    ),
  );
}

/**
 * @param {Finished<PredictResult>} finished
 * @returns {ResultView}
 */
function predictionView({ result: { rows, metrics, resolved }, plots: { sample } }) {
  const classes = ('classes' in resolved && resolved.classes) || [];
  return {
    title: `Predictions for ${counted(rows, 'row')}`,
    summary:
      metrics &&
      tiles([
        typeof metrics.accuracy === 'number' && ['Accuracy', percent(metrics.accuracy)],
        metrics.rmse !== undefined && ['Root mean square error', digits(metrics.rmse, 4)],
        ['Log loss', digits(metrics.log_loss, 4), 'nats a row'],
        ['Rows scored', count(metrics.rows)],
      ]),
    body:
      sample.rows.length > 0 &&
      redrawable(() => {
        const parts = [predictedValues(sample, classes, rows), predictionSections(sample, classes)];
        return isPrinting() ? parts.reverse() : parts; // on paper, the values take many pages
      }),
  };
}

/** @type {JobType<PredictResult>} */
export const PREDICTION = {
  title: 'Prediction',
  purpose: 'Score these rows with an earlier fit.',
  follows: {
    field: 'fit',
    types: ['posterior', 'dpmm'],
    action: 'Predict',
    title: 'Predict with this fit',
  },
  usual: {
    '/fit': { wide: true, hint: 'A finished posterior or mixture. Columns are matched by name.' },
    '/dataset': {
      wide: true,
      hint: 'The rows to score: upload new ones first. Columns are matched by name.',
    },
    '/times': {
      label: 'Survival times',
      hint: 'For a time to an event: where to give the chance of surviving, such as 30, 365.',
    },
    '/groups': {
      label: 'Use the groups’ effects',
      hint: 'For a fit with group terms. Untick to predict for a typical level.',
    },
  },
  view: predictionView,
};
