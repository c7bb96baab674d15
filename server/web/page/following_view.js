// The jobs that follow from a job: the same one changed, or one that takes its result.
import { el, heading, section } from '../common/dom.js';
import { parentIds, shortId } from '../common/lineage.js';
import { JOB_TYPES, jobType } from '../results/job_types.js';
import { get } from './api.js';
import { jobForm, specSchema } from './job_form.js';
import { memoryOf } from './memory.js';
import { Refusal } from './refusal.js';
import { datasetChoices, jobChoices, jobName, originsOf } from './sources.js';

/** @typedef {import('./sources.js').Origins} Origins */

/**
 * Whether all that the job needs still exists.
 * @param {Job} job
 * @param {Origins} origins
 */
export function canRunAgain({ type, spec }, { sources, dataset }) {
  const needsDataset = ('dataset' in spec && spec.dataset) || jobType(type).follows?.needsDataset;
  return parentIds(spec).every((id) => sources[id]) && Boolean(dataset || !needsDataset);
}

/**
 * The steps that can be taken from a job, by their last part of the address.
 * @param {OpenApi} api
 * @param {Job} job
 * @param {Origins} origins
 * @returns {Record<string, {action: string, title: string}>}
 */
function stepsFrom(api, job, origins) {
  const followers = Object.entries(JOB_TYPES).flatMap(([type, { follows }]) =>
    job.state === 'succeeded' &&
    follows?.types.includes(job.type) &&
    specSchema(api, type) &&
    (origins.dataset || !follows.needsDataset)
      ? [[type, follows]]
      : [],
  );
  const again = { action: 'Change and run again', title: 'Change and run again' };
  const model = { action: 'Change the model', title: 'Fit a changed model' },
    inheritsModel = jobType(job.type).oneStep && parentIds(job.spec).length > 0;
  return {
    ...Object.fromEntries(followers),
    ...(canRunAgain(job, origins) && { again, ...(inheritsModel && origins.dataset && { model }) }),
  };
}

/**
 * A link starts its form afresh, where Back and a reload keep what was typed.
 * @param {OpenApi} api
 * @param {Job} job
 * @param {Origins} origins
 */
export function stepLinks(api, job, origins) {
  return Object.entries(stepsFrom(api, job, origins)).map(([step, { action }]) => {
    const href = `#/jobs/${job.id}/${step}`;
    return el('a', { class: 'button', href, click: memoryOf(href).forget }, action);
  });
}

/**
 * What the user set, without the nulls that stand for defaults. For a job that lacks its request,
 * that is the spec, less the fields whose defaults depend on others.
 * @param {Job} job
 * @returns {Draft}
 */
function requestOf({ request, spec }) {
  const draft = JSON.parse(JSON.stringify(request ?? spec, (_, value) => value ?? undefined));
  if (!request && spec.type === 'coreset') {
    delete draft.max_iterations;
    delete draft.projection?.draws;
    delete draft.partition?.count;
    if (!draft.size) delete draft.target_kl;
  }
  return draft;
}

/**
 * The columns that a fit's predictions depend on.
 * @param {string} fit
 * @returns {Promise<[string, string][]>}
 */
async function predictorChoices(fit) {
  /** @type {PosteriorResult} */
  const { resolved } = await get(`v1/jobs/${fit}/result`);
  const others = (resolved.columns ?? []).filter(
    (name) => ![resolved.response, resolved.weights].includes(name),
  );
  return others.map((name) => [name, name]);
}

/**
 * The menus of a job that follows others, but for its fixed fields.
 * @param {OpenApi} api
 * @param {Draft} fixed
 */
async function choicesFor(api, fixed) {
  const { properties = {}, required = [] } = specSchema(api, fixed.type) ?? {},
    { follows } = jobType(fixed.type);
  /** @type {import('./job_form.js').JobContext['choices']} */
  const choices = {};
  if (!follows || follows.omits?.includes('dataset')) return choices;
  if (!fixed[follows.field]) choices[follows.field] = await jobChoices(follows.types);
  if (properties.dataset && !fixed.dataset) {
    choices.dataset = await datasetChoices();
    if (!required.includes('dataset')) choices.dataset.unshift(['', 'the fit’s own']);
  }
  if (properties.variable) choices.variable = await predictorChoices(fixed.fit);
  return choices;
}

/**
 * The form's fixed fields and first values.
 * @param {OpenApi} api
 * @param {Job} job
 * @param {string} step
 * @param {Origins} origins
 * @returns {{fixed: Draft, earlier: Draft}}
 */
function startOf(api, job, step, { dataset, sources }) {
  const request = requestOf(job);
  if (step === 'model') {
    const { model, missing } = requestOf(sources[request.coreset]);
    return {
      fixed: { type: job.type, dataset: dataset?.id },
      earlier: { ...request, model, missing },
    };
  }
  if (step === 'again') {
    const kept = jobType(job.type).purpose ? ['dataset', 'coreset'] : ['coreset', 'fit'];
    const fixed = Object.fromEntries(
      ['type', ...kept].flatMap((name) => (request[name] ? [[name, request[name]]] : [])),
    );
    return { fixed, earlier: { ...request, rows: 'all' } };
  }
  const { field = '', several, inherits = [] } = jobType(step).follows ?? {};
  if (several) return { fixed: { type: step }, earlier: { [field]: [job.id] } };
  const earlier = Object.fromEntries(inherits.map((name) => [name, request[name]]));
  if (specSchema(api, step)?.required?.includes('dataset')) earlier.dataset = dataset?.id;
  return { fixed: { type: step, [field]: job.id }, earlier };
}

/**
 * The form for a job that follows from job `id`.
 * @param {OpenApi} api
 * @param {string} id
 * @param {string} step "again", "model", or a type of job
 * @returns {Promise<Content>}
 */
export async function followingView(api, id, step) {
  const memory = memoryOf(location.hash);
  /** @type {Job} */
  const job = await get(`v1/jobs/${id}`),
    origins = await originsOf(job);
  const { title } = stepsFrom(api, job, origins)[step] ?? {};
  if (!title) {
    throw new Refusal({
      detail: 'This job does not lead there. A dataset or job that it needs may have been deleted.',
    });
  }
  const { fixed, earlier } = startOf(api, job, step, origins),
    choices = await choicesFor(api, fixed);
  const columns = origins.dataset?.columns ?? [];
  return [
    heading(jobType(fixed.type).title, title, [
      [
        'From ',
        el('a', { href: `#/jobs/${id}` }, `${jobName(job, origins.sources)} (${shortId(id)})`),
      ],
      origins.dataset?.name,
    ]),
    section('Settings', '', jobForm(api, fixed, { memory, columns, choices, earlier })),
  ];
}
