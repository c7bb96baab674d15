// The form for a job. It has every field of the job's schema: the usual ones first, and the rest
// under "More options".
import { disclosure } from '../common/dom.js';
import { words } from '../common/format.js';
import { choicesOf, resolved } from '../common/schema.js';
import { Refusal, send } from './api.js';
import {
  checklistControl,
  controlOf,
  draftOf,
  field,
  fieldGrid,
  form,
  selectControl,
  writeDraft,
} from './form.js';

const REGRESSIONS = ['linear', 'logistic', 'poisson', 'negative_binomial', 'binomial', 'softmax'];
const OF_COLUMNS = ['gaussian', 'gaussian_mixture'];

/**
 * The families that take a field of the model, if not all do.
 * @type {Record<string, string[]>}
 */
const TAKEN_BY = {
  formula: REGRESSIONS,
  response: REGRESSIONS,
  predictors: REGRESSIONS,
  categorical: REGRESSIONS,
  levels: REGRESSIONS,
  offset: REGRESSIONS.filter((family) => family !== 'softmax'),
  trials: ['binomial'],
  columns: OF_COLUMNS,
  variance: ['gaussian'],
  components: ['gaussian_mixture'],
  parameters: ['custom'],
  log_likelihood: ['custom'],
  log_prior: ['custom'],
  case: [...REGRESSIONS, 'custom'],
  prior: [...REGRESSIONS, ...OF_COLUMNS],
};

/**
 * The usual fields, in order.
 * @type {Record<string, Parameters<field>[2]>}
 */
const USUAL = {
  '/model/family': {
    hint: 'For a 0/1 response choose logistic, and for counts negative binomial.',
  },
  '/model/response': { hint: 'The column to explain.' },
  '/model/trials': { hint: 'The column with the number of trials.' },
  '/model/components': { hint: 'How many normal components.' },
  '/model/predictors': { wide: true, hint: '' },
  '/model/formula': {
    wide: true,
    hint: 'Optional, as in R. It replaces the response and predictors.',
  },
  '/model/columns': { wide: true, hint: '' },
  '/model/parameters': {
    wide: true,
    hint: 'Such as `[{"name": "a"}, {"name": "sigma", "lower": 0}]`.',
  },
  '/model/log_likelihood': { wide: true, label: 'Log-likelihood' },
  '/model/log_prior': { wide: true },
  '/size': { hint: 'The most rows. Left empty, the coreset grows until it meets the target.' },
  '/target_kl': { label: 'Target KL', hint: 'In nats. With no size either, 0.01.' },
  '/method': {},
  '/chains': {},
  '/draws': {},
  '/columns': { wide: true, hint: '' },
  '/covariance': { hint: 'The shape of a cluster.' },
  '/truncation': {},
  '/fit': { wide: true, hint: 'A finished posterior or mixture. Columns are matched by name.' },
};

const ONE_COLUMN = ['response', 'offset', 'trials', 'weights'];
const LIKELY_RESPONSE = /^(y|response|outcome|target|label|class)$/i;
const MOST_DEFAULT_LEVELS = 100;

/**
 * Each field of an object's schema, with nested objects flattened.
 * @param {OpenApi} api
 * @param {Schema} schema
 * @returns {[pointer: string, schema: Schema][]}
 */
function leavesOf(api, schema, pointer = '') {
  const { properties, ...leaf } = resolved(api, schema.oneOf?.[0] ?? schema);
  if (!properties) return [[pointer, leaf]];
  return Object.entries(properties).flatMap(([name, part]) =>
    leavesOf(api, part, `${pointer}/${name}`),
  );
}

/**
 * Never a coreset's own columns, R's or pandas's row names, or text that looks like IDs.
 * @param {Column[]} columns
 */
function usableNames(columns) {
  const [first, second] = columns.map(({ name }) => name);
  const hasRowNames = first === 'Unnamed: 0' || (first === 'column1' && second !== 'column2');
  return columns
    .slice(hasRowNames ? 1 : 0)
    .filter(
      ({ name, type, level_count }) =>
        name !== '.row' &&
        name !== '.weight' &&
        (type === 'number' || (level_count ?? Infinity) <= MOST_DEFAULT_LEVELS),
    )
    .map(({ name }) => name);
}

/** @param {Column | undefined} response */
function familyFor(response) {
  if (response?.type !== 'category') return 'linear';
  return response.level_count === 2 ? 'logistic' : 'softmax';
}

/**
 * @param {string} pointer
 * @param {Schema} schema
 * @param {Column[]} columns
 * @param {[string, string][]} fits
 */
function jobControl(pointer, schema, columns, fits) {
  const name = pointer.split('/').at(-1) ?? '';
  const numeric = columns.filter(({ type }) => type === 'number');
  const namesOf = (/** @type {Column[]} */ some) => some.map((column) => column.name);
  if (name === 'fit') return selectControl(fits);
  if (name === 'family')
    return selectControl(choicesOf(schema).map((family) => [family, words(family)]));
  if (name === 'columns') return checklistControl(namesOf(numeric));
  if (name === 'predictors') return checklistControl(namesOf(columns));
  if (name === 'categorical') {
    return checklistControl(namesOf(columns.filter(({ type }) => type !== 'category')));
  }
  if (!ONE_COLUMN.includes(name)) return controlOf(schema);
  const options = namesOf(name === 'response' ? columns : numeric).map(
    (column) => /** @type {[string, string]} */ ([column, column]),
  );
  return selectControl(name === 'response' ? options : [['', 'none'], ...options]);
}

/**
 * A list that is the usual one is left to the daemon, which knows row names and constant columns.
 * @param {Draft} holder a model, or a mixture's spec
 * @param {Column[]} columns
 */
function settleLists(holder, columns) {
  const roles = new Set([...ONE_COLUMN.map((role) => holder[role]), '.row', '.weight']);
  const numeric = columns.filter(({ type }) => type === 'number');
  for (const [list, candidates] of Object.entries({ predictors: columns, columns: numeric })) {
    holder[list] &&= holder[list].filter((/** @type {string} */ name) => !roles.has(name));
    if (holder[list]?.length === candidates.filter(({ name }) => !roles.has(name)).length) {
      delete holder[list];
    }
  }
  if (holder.categorical?.length === 0) delete holder.categorical;
}

/**
 * @param {Column[]} columns
 * @returns {Draft}
 */
function startingDraft(columns) {
  const usable = usableNames(columns);
  const response = usable.find((name) => LIKELY_RESPONSE.test(name)) ?? usable.at(-1);
  const family = familyFor(columns.find(({ name }) => name === response));
  return { columns: usable, model: { family, response, predictors: usable, columns: usable } };
}

/**
 * @param {OpenApi} api
 * @param {Draft} fixed the job's type, and the dataset or coreset that it works on
 * @param {{columns?: Column[], fits?: [string, string][], earlier?: Draft}} context
 */
export function jobForm(api, fixed, { columns = [], fits = [], earlier }) {
  const $ref = api.components.schemas.JobSpec.discriminator?.mapping[fixed.type];
  const given = ['type', 'dataset', 'coreset'];
  if (fixed.type === 'posterior' && fixed.coreset) given.push('model', 'missing');
  const fields = leavesOf(api, { $ref })
    .filter(([pointer]) => !given.includes(pointer.split('/')[1]))
    .map(([pointer, schema]) =>
      field(pointer, jobControl(pointer, schema, columns, fits), {
        hint: schema.description,
        wide: pointer === '/model/categorical',
        ...USUAL[pointer],
      }),
    );
  const at = (/** @type {string} */ pointer) => fields.find((each) => each.pointer === pointer);
  const family = at('/model/family'),
    response = at('/model/response');

  function showWhatApplies() {
    const replaced = at('/model/formula')?.read() ? ['response', 'predictors'] : [];
    for (const { pointer, box } of fields.filter((each) => each.pointer.startsWith('/model/'))) {
      const name = pointer.split('/')[2];
      box.hidden = replaced.includes(name) || TAKEN_BY[name]?.includes(family?.read()) === false;
    }
    for (const box of at('/model/predictors')?.element.querySelectorAll('input') ?? []) {
      box.closest('label')?.toggleAttribute('hidden', box.value === response?.read());
    }
  }

  async function submit() {
    const spec = { ...fixed, ...draftOf(fields) },
      holder = spec.model ?? spec;
    settleLists(holder, columns);
    if (holder.columns?.length === 0) {
      throw new Refusal({
        detail: 'Choose a column.',
        pointer: spec.model ? '/model/columns' : '/columns',
      });
    }
    const job = await (await send('POST', 'v1/jobs', spec)).json();
    location.hash = `#/jobs/${job.id}`;
  }

  let familyIsChosen = Boolean(earlier);
  family?.element.addEventListener('change', () => {
    familyIsChosen = true;
  });
  response?.element.addEventListener('change', () => {
    if (!familyIsChosen)
      family?.write(familyFor(columns.find(({ name }) => name === response.read())));
  });
  writeDraft(fields, startingDraft(columns));
  if (earlier) {
    // In a spec, a list that is left out means every column.
    const all = columns.map(({ name }) => name);
    writeDraft(fields, { columns: all, model: { predictors: all, columns: all } });
  }
  writeDraft(fields, earlier ?? {});
  showWhatApplies();

  const usual = Object.keys(USUAL).flatMap((pointer) => at(pointer) ?? []);
  const others = fields.filter((each) => !usual.includes(each));
  const element = form(
    fields,
    [fieldGrid(usual), disclosure('More options', fieldGrid(others))],
    'Run',
    submit,
  );
  for (const event of ['input', 'change']) element.addEventListener(event, showWhatApplies);
  return element;
}
