// A finished job as a document. The page and report.html both show this.
import {
  codeBlock,
  disclosure,
  el,
  heading,
  paged,
  section,
  table,
  warningList,
} from '../common/dom.js';
import {
  JOB_TITLES,
  capitalised,
  counted,
  digits,
  duration,
  moment,
  specText,
  words,
} from '../common/format.js';
import { coresetView } from './coreset.js';
import { mixtureView } from './mixture.js';
import { posteriorView } from './posterior.js';
import { predictionView } from './prediction.js';

const PLOTS_VERSION = 1;
const METHOD_NAMES = {
  nuts: 'NUTS',
  rwmh: 'random-walk Metropolis',
  laplace: 'Laplace approximation',
};

/**
 * @param {Result} result
 * @param {Plots} plots
 * @param {Job['spec']} spec
 * @returns {ResultView}
 */
function viewOf(result, plots, spec) {
  if (plots.version !== PLOTS_VERSION) {
    return {
      title: 'No plots',
      summary: el(
        'p',
        {},
        `This job’s plots.json has version ${plots.version}, and this daemon ` +
          `draws version ${PLOTS_VERSION}. Run the job again.`,
      ),
      body: codeBlock(JSON.stringify(result, null, 2)),
    };
  }
  switch (result.type) {
    case 'posterior':
      return posteriorView(result, plots);
    case 'dpmm':
      return mixtureView(result, plots);
    case 'predict':
      return predictionView(result, plots);
    default:
      return coresetView(result, plots, spec);
  }
}

/**
 * @param {Job['spec']} spec
 * @param {Partial<ResolvedModel>} model
 */
function methodFacts(spec, { family, response }) {
  const formula = 'model' in spec && spec.model?.formula;
  return [
    family && [
      `${words(family)} model`,
      (formula || response) && [' of ', el('code', {}, formula || response)],
    ],
    spec.type === 'coreset' && spec.algorithm,
    spec.type === 'dpmm' && `${spec.covariance} covariance`,
    spec.type === 'posterior' &&
      `${METHOD_NAMES[spec.method ?? 'nuts']}, ` +
        `${counted(spec.chains ?? 0, 'chain')} of ${counted(spec.draws ?? 0, 'draw')}`,
  ];
}

/**
 * @param {Job} job
 * @param {Result} result
 * @param {Partial<ResolvedModel>} model
 */
function provenance(job, result, { priors = {}, levels = {}, positive_class }) {
  const references = Object.entries(levels).map(([name, [first]]) => `${name} = ${first}`);
  const dispersion = 'dispersion' in result && result.dispersion;
  return section(
    'How it was made',
    `Submitted ${moment(job.created_at)}, as ${job.id}.`,
    positive_class !== undefined && el('p', {}, `It models the chance of “${positive_class}”.`),
    references.length > 0 && el('p', {}, `Reference levels: ${references.join('; ')}.`),
    typeof dispersion === 'number' && el('p', {}, `Pearson dispersion: ${digits(dispersion)}.`),
    Object.keys(priors).length > 0 &&
      disclosure(
        'Priors',
        paged('Parameters', Object.entries(priors), 100, (page) =>
          table('Priors', ['Parameter', 'Prior'], page, 2),
        ),
      ),
    disclosure(
      'Time taken',
      table(
        'Time taken',
        ['Stage', 'Time'],
        Object.entries(result.timings).map(([stage, seconds]) => [
          capitalised(words(stage)),
          duration(seconds),
        ]),
      ),
    ),
    disclosure('The job’s spec', codeBlock(specText(job.spec))),
  );
}

/**
 * @param {{job: Job, result: Result, plots: Plots}} finished
 * @param {Content} [actions] what the page puts under the heading
 */
export function resultDocument({ job, result, plots }, actions) {
  const { title, summary, body } = viewOf(result, plots, job.spec);
  const model = 'family' in result.resolved ? result.resolved : {};
  return el(
    'article',
    {},
    heading(JOB_TITLES[job.type], title, [
      plots.dataset_name,
      ...methodFacts(job.spec, model),
      duration(result.timings.total),
    ]),
    actions,
    summary,
    warningList(result.warnings),
    body,
    provenance(job, result, model),
  );
}
