// The form for a job. It has every field of the job's schema: the usual ones first, and the rest
// under "More options". What it sends is what is in sight.
import { disclosure } from '../common/dom.js';
import { choicesOf, resolved } from '../common/schema.js';
import { jobType } from '../results/job_types.js';
import { send } from './api.js';
import { COLUMN_ROLES, columnControl, defaultColumns, likelyColumns, namesOf } from './columns.js';
import { checklistControl, selectControl } from './controls.js';
import { draftOf, field, fieldGrid, form, writeDraft } from './form.js';
import { MODEL_USUAL, linkModelFields, modelControl, sentModel, shownModel } from './model_form.js';
import { rowsField, startOneStep } from './one_step.js';
import { Refusal, problemOf } from './refusal.js';
import { controlOf } from './rows_control.js';

/**
 * @typedef {object} JobContext
 * @property {import('./memory.js').Memory} memory
 * @property {Column[]} columns
 * @property {Record<string, [id: string, label: string][]>} choices for fields that hold an id or a name
 * @property {Draft} [earlier] the request to start from
 */

/** They are in sight only where there is a choice. */
const ID_FIELDS = ['dataset', 'coreset', 'fit'];

/**
 * The schema of a type's spec, if the daemon has the type.
 * @param {OpenApi} api
 * @param {string} type
 * @returns {Schema | undefined}
 */
export function specSchema(api, type) {
  const $ref = api.components.schemas.JobSpec.discriminator?.mapping[type];
  return $ref ? resolved(api, { $ref }) : undefined;
}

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
 * @param {[id: string, label: string][]} choices
 * @param {Schema} schema
 */
function choiceControl(choices, schema) {
  if (!schema.items) return selectControl(choices);
  return checklistControl(
    choices.map(([id]) => id),
    choices.map(([, label]) => label),
  );
}

/**
 * @param {OpenApi} api
 * @param {Draft} fixed
 * @param {JobContext} context
 * @param {Record<string, FieldLook>} usual
 */
function jobFields(api, fixed, { columns, choices }, usual) {
  const { follows, oneStep } = jobType(fixed.type);
  const absent = [
    ...Object.keys(fixed),
    ...ID_FIELDS.filter((name) => !choices[name]),
    ...((follows && fixed[follows.field] && follows.omits) || []),
  ];
  const fields = leavesOf(api, specSchema(api, fixed.type) ?? {})
    .filter(([pointer]) => !absent.includes(pointer.split('/')[1]))
    .map(([pointer, schema]) => {
      const name = pointer.split('/').at(-1) ?? '';
      const control =
        (choices[name] && choiceControl(choices[name], schema)) ??
        modelControl(pointer, schema, columns) ??
        columnControl(name, columns) ??
        controlOf(schema);
      const wide = control.element.role === 'group';
      return field(pointer, control, { hint: schema.description, wide, ...usual[pointer] });
    });
  if (oneStep && fixed.dataset) fields.push(rowsField());
  return new Map(fields.map((each) => [each.pointer, each]));
}

/**
 * Takes the columns that have a role out of the lists.
 * @param {import('./form.js').Field[]} fields
 */
function withholdRoles(fields) {
  const roles = fields
    .filter(
      ({ pointer, box }) => !box.hidden && COLUMN_ROLES.includes(pointer.split('/').at(-1) ?? ''),
    )
    .map(({ read }) => read());
  for (const { pointer, withhold } of fields) {
    if (!pointer.endsWith('/categorical')) withhold?.(roles);
  }
}

/** @param {Draft} draft */
async function submitJob({ rows, ...draft }) {
  const spec = draft.model ? { ...draft, model: sentModel(draft.model) } : draft;
  if ((draft.model ?? draft).columns?.length === 0) {
    throw new Refusal({
      detail: 'Choose a column.',
      pointer: draft.model ? '/model/columns' : '/columns',
    });
  }
  const submitted =
    rows === 'automatic'
      ? startOneStep(spec)
      : send('POST', 'v1/jobs', spec).then((reply) => reply.json());
  const { id } = await submitted.catch((error) => {
    const problem = problemOf(error),
      blamesTerms = draft.model?.terms && problem.pointer === '/model/formula';
    throw blamesTerms ? new Refusal({ ...problem, pointer: '/model/terms' }) : error;
  });
  location.hash = `#/jobs/${id}`;
}

/**
 * @param {OpenApi} api
 * @param {Draft} fixed the job's type, and the dataset or job that it works on
 * @param {JobContext} context
 */
export function jobForm(api, fixed, context) {
  const { columns, memory, earlier } = context;
  const families = choicesOf(api.components.schemas.Family);
  const looks = { ...MODEL_USUAL, ...jobType(fixed.type).usual };
  const byPointer = jobFields(api, fixed, context, looks);
  const updateModel = byPointer.has('/model/family')
    ? linkModelFields(byPointer, columns, families)
    : () => {};
  const fields = [...byPointer.values()];

  function update() {
    updateModel(); // which roles apply
    withholdRoles(fields);
    updateModel(); // the formula without them
  }

  // Kinds of job share their model, and nothing else.
  const keyOf = (/** @type {string} */ pointer) =>
    pointer.startsWith('/model/') ? pointer : fixed.type + pointer;
  writeDraft(fields, {
    columns: namesOf(earlier ? defaultColumns(columns) : likelyColumns(columns)),
    ...earlier,
    model: shownModel(columns, families, earlier?.model),
  });
  const kept = memory.recall();
  for (const { pointer, restore } of fields) {
    if (keyOf(pointer) in kept) restore(kept[keyOf(pointer)]);
  }
  update();

  const usual = Object.keys(looks).flatMap((pointer) => byPointer.get(pointer) ?? []);
  const others = fields.filter((each) => !usual.includes(each));
  const element = form(
    fields,
    [fieldGrid(usual), others.length > 0 && disclosure('More options', fieldGrid(others))],
    'Run',
    () => submitJob({ ...fixed, ...draftOf(fields) }),
  );
  for (const event of ['input', 'change']) {
    element.addEventListener(event, () => {
      update();
      memory.keep(Object.fromEntries(fields.map(({ pointer, save }) => [keyOf(pointer), save()])));
    });
  }
  return element;
}
