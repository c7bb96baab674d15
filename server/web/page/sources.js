// The jobs and datasets that a job rests on, and names that tell jobs apart.
import { counted, moment, words } from '../common/format.js';
import { inherited, modelText, parentIds, shortId } from '../common/lineage.js';
import { distinctLabels } from '../plots/labels.js';
import { jobType, settingsOf } from '../results/job_types.js';
import { get, lookUp } from './api.js';

const MOST_MODEL_LETTERS = 60;

/**
 * Specs and names never change, so each is fetched once. This does not tell what still exists.
 * @type {Map<string, any>}
 */
const seenBefore = new Map();

/** @param {{id: string}[]} items */
export function noteSeen(items) {
  for (const item of items) seenBefore.set(item.id, item);
}

/** @type {typeof lookUp} */
async function recalled(kind, id) {
  if (!seenBefore.has(id)) seenBefore.set(id, await lookUp(kind, id));
  return seenBefore.get(id);
}

/**
 * @typedef {{sources: Sources, dataset: Dataset | null}} Origins
 * @param {Job} job
 * @returns {Promise<Origins>}
 */
export async function originsOf(job, find = lookUp) {
  /** @type {Sources} */
  const sources = {},
    ids = new Set(parentIds(job.spec));
  for (const id of ids) {
    const source = await find('jobs', id);
    if (!source) continue;
    sources[id] = source;
    for (const parent of parentIds(source.spec)) ids.add(parent);
  }
  const dataset = inherited('dataset', job, sources);
  return { sources, dataset: dataset ? await find('datasets', dataset) : null };
}

/**
 * @param {Job} job
 * @param {Sources} sources
 */
export function jobName(job, sources) {
  const family = inherited('model', job, sources)?.family;
  return [jobType(job.type).title, family && words(family)].filter(Boolean).join(', ');
}

/**
 * @param {Job} job
 * @returns {Promise<{name: string, model?: string, details: string}>}
 */
export async function described(job) {
  const { sources, dataset } = await originsOf(job, recalled);
  const model = modelText(inherited('model', job, sources));
  const from = parentIds(job.spec).map((id) => `from ${shortId(id)}`);
  const details = [dataset?.name, ...settingsOf(job.spec), ...from, shortId(job.id)];
  return {
    name: jobName(job, sources),
    model: model && distinctLabels([model], MOST_MODEL_LETTERS)[0],
    details: [...details, moment(job.created_at, false)].filter(Boolean).join(' · '),
  };
}

/**
 * A menu's options: the jobs of some types that succeeded.
 * @param {string[]} types
 * @returns {Promise<[string, string][]>}
 */
export async function jobChoices(types) {
  /** @type {{items: Job[]}} */
  const { items } = await get('v1/jobs?state=succeeded&limit=1000');
  noteSeen(items);
  /** @type {[string, string][]} */
  const choices = [];
  for (const job of items.filter(({ type }) => types.includes(type))) {
    const { name, model, details } = await described(job);
    choices.push([job.id, [name, model, details].filter(Boolean).join(' · ')]);
  }
  return choices;
}

/** @returns {Promise<[string, string][]>} */
export async function datasetChoices() {
  /** @type {{items: Dataset[]}} */
  const { items } = await get('v1/datasets?limit=1000');
  return items.map(({ id, name, rows, created_at }) => [
    id,
    `${name} · ${counted(rows, 'row')} · ${moment(created_at, false)}`,
  ]);
}
