// A finished job as a document. The page and report.html both show this.
import { codeBlock, disclosure, el, heading, section, warningList } from '../common/dom.js';
import { capitalised, digits, duration, moment, specText, words } from '../common/format.js';
import { inherited, modelText, parentIds, shortId } from '../common/lineage.js';
import { paged, table } from '../common/tables.js';
import { isOverall } from './groups.js';
import { jobType, settingsOf } from './job_types.js';

const PLOTS_VERSION = 1;

/**
 * @param {Finished} finished
 * @returns {ResultView}
 */
function viewOf(finished) {
  const { job, result, plots } = finished;
  if (plots.version === PLOTS_VERSION) return jobType(job.type).view(finished);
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

/**
 * @param {Finished} finished
 * @param {Partial<ResolvedModel>} resolved
 */
function modelFact({ job, sources }, resolved) {
  const model = inherited('model', job, sources),
    family = model?.family ?? resolved.family,
    text = family && modelText(model, resolved);
  return family && [`${words(family)} model`, text && [' of ', el('code', {}, text)]];
}

/**
 * The dataset and the jobs that a job rests on.
 * @param {Job} job
 * @param {Sources} sources
 * @param {string | null | undefined} datasetName
 * @param {ResultHost['link']} link
 */
export function originList(job, sources, datasetName, link) {
  const dataset = inherited('dataset', job, sources);
  const ids = new Set([job, ...Object.values(sources)].flatMap(({ spec }) => parentIds(spec)));
  const origins = [
    (dataset || datasetName) && ['dataset ', link('datasets', dataset, datasetName ?? dataset)],
    ...[...ids].map((id) =>
      sources[id]
        ? [`${jobType(sources[id].type).title.toLowerCase()} `, link('jobs', id, shortId(id))]
        : `${shortId(id)} (deleted)`,
    ),
  ].filter(Boolean);
  return el(
    'p',
    { class: 'origins' },
    'From ',
    origins.map((origin, i) => [i > 0 && ', ', origin]),
  );
}

/**
 * @param {Job} job
 * @param {Result} result
 * @param {Partial<ResolvedModel>} model
 */
function provenance(job, result, model) {
  const { levels = {}, positive_class } = model;
  const priors = Object.entries(model.priors ?? {}).filter(([name]) => isOverall(name, model));
  const references = Object.entries(levels).map(([name, [first]]) => `${name} = ${first}`);
  const dispersion = 'dispersion' in result && result.dispersion;
  return section(
    'How it was made',
    `Submitted ${moment(job.created_at)}, as ${job.id}.`,
    positive_class !== undefined && el('p', {}, `It models the chance of “${positive_class}”.`),
    model.where !== undefined &&
      el('p', {}, 'It uses the rows where ', el('code', {}, model.where), '.'),
    references.length > 0 && el('p', {}, `Reference levels: ${references.join('; ')}.`),
    typeof dispersion === 'number' && el('p', {}, `Pearson dispersion: ${digits(dispersion)}.`),
    priors.length > 0 &&
      disclosure(
        'Priors',
        paged('Parameters', priors, 100, (page) =>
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
 * @param {Finished} finished
 * @param {ResultHost} host
 */
export function resultDocument(finished, { actions, link, reworded }) {
  const { job, result, plots, sources } = finished;
  const { title, summary, body } = viewOf(finished);
  const model = result.resolved && 'family' in result.resolved ? result.resolved : {};
  return el(
    'article',
    {},
    heading(jobType(job.type).title, title, [
      modelFact(finished, model),
      ...settingsOf(job.spec),
      duration(result.timings.total),
    ]),
    originList(job, sources, plots.dataset_name, link),
    actions,
    summary,
    warningList(result.warnings.map(reworded)),
    body,
    provenance(job, result, model),
  );
}
