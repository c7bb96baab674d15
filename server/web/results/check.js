// The check job: a coreset's rows under another model, and how that model differs.
import { el } from '../common/dom.js';
import { count, words } from '../common/format.js';
import { modelText } from '../common/lineage.js';
import { coresetView } from './coreset.js';
import { isOverall } from './groups.js';

/** @typedef {{brief: string, full: string}} Change */

const MOST_NAMES_IN_TITLE = 3;
/** Fields of a model whose changes show in its parameters, or are told apart. */
const TOLD_OTHERWISE = ['formula', 'predictors', 'categorical', 'columns', 'prior'];
/** These may come from the formula. */
const RESOLVED_ROLES = ['response', 'offset', 'trials', 'weights', 'positive_class'];

/** @param {unknown} value */
function settingText(value) {
  if (value === undefined || value === null) return 'not set';
  return typeof value === 'object' ? JSON.stringify(value).replace(/["{}]/g, '') : String(value);
}

/**
 * @param {Draft} before
 * @param {Draft} after
 * @returns {[name: string, change: string][]}
 */
function changedSettings(before, after) {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const [was, is] = [before[name], after[name]].map(settingText);
    return was === is ? [] : [[name, `${is || 'not set'}, in place of ${was || 'not set'}`]];
  });
}

/**
 * @param {string} word with or without
 * @param {string} lead
 * @param {string[]} names
 * @param {string[]} others
 * @returns {Change[]}
 */
function parameterChange(word, lead, names, others) {
  const shared = new Set(others),
    own = names.filter((name) => !shared.has(name));
  const brief =
    own.length > MOST_NAMES_IN_TITLE ? `${count(own.length)} parameters` : own.join(', ');
  return own.length ? [{ brief: `${word} ${brief}`, full: `${lead}: ${own.join(', ')}.` }] : [];
}

/**
 * @param {{model: Draft, resolved: Draft}} before
 * @param {{model: Draft, resolved: Draft}} after
 * @returns {Change[]}
 */
function modelChanges(before, after) {
  const compared = (/** @type {(side: typeof before) => Draft} */ pick) =>
    changedSettings(pick(before), pick(after));
  const settings = compared(({ model, resolved }) =>
    Object.fromEntries([
      ...Object.entries(model).filter(([name]) => !TOLD_OTHERWISE.includes(name)),
      ...RESOLVED_ROLES.map((name) => [name, resolved[name]]),
    ]),
  );
  const isNewFamily = before.model.family !== after.model.family;
  const priors = [
    ...compared(({ model }) => ({ ...model.prior, parameters: null })),
    ...compared(({ model }) => model.prior?.parameters ?? {}),
  ];
  const [was, is] = [before, after].map(({ resolved }) =>
    (resolved.parameters ?? []).filter((/** @type {string} */ name) => isOverall(name, resolved)),
  );
  return [
    ...settings.map(([name, change]) => ({
      brief: isNewFamily ? `as a ${words(after.model.family)} model` : `with new ${words(name)}`,
      full: `Its ${words(name)}: ${change}.`,
    })),
    ...parameterChange('with', 'It adds', is, was),
    ...parameterChange('without', 'It drops', was, is),
    ...priors.map(([name, change]) => ({
      brief: 'under a new prior',
      full: `The prior’s ${name}: ${change}.`,
    })),
  ];
}

/**
 * @param {Finished<CheckResult>} finished
 * @returns {[title: string, difference: Content]}
 */
function differenceOf({ job, result, sources, coreset }) {
  /** @type {(Draft | undefined)[]} */
  const [built, checked] = [sources[result.coreset]?.spec, job.spec];
  if (!built || !coreset) {
    return ['checked', el('p', {}, 'The coreset’s job was deleted, and with it its own model.')];
  }
  const changes = modelChanges(
    { model: built.model, resolved: coreset.resolved },
    { model: checked?.model, resolved: result.resolved },
  );
  if (!changes.length) {
    return ['under the same model', el('p', {}, 'None: this is the coreset’s own model.')];
  }
  const builtFor = el('code', {}, modelText(built.model, coreset.resolved));
  return [
    [...new Set(changes.map(({ brief }) => brief))].join(', '),
    [
      el('p', {}, 'The coreset was built for ', builtFor, '. This model differs:'),
      el(
        'ul',
        {},
        changes.map(({ full }) => el('li', {}, full)),
      ),
    ],
  ];
}

/** @type {JobType<CheckResult>} */
export const CHECK = {
  title: 'Check',
  follows: {
    field: 'coreset',
    types: ['coreset'],
    action: 'Check another model',
    title: 'Check the coreset under another model',
    needsDataset: true,
    inherits: ['model', 'missing'],
  },
  view(finished) {
    const { title, summary, body } = coresetView(finished),
      [change, difference] = differenceOf(finished);
    return {
      title: `${title}, ${change}`,
      summary: [
        el('div', { class: 'notice difference' }, el('h2', {}, 'What changed'), difference),
        summary,
      ],
      body,
    };
  },
};
