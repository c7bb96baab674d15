// The part of a job's form that states its model.
import { el, fill } from '../common/dom.js';
import { words } from '../common/format.js';
import { choicesOf } from '../common/schema.js';
import { defaultColumns, likelyColumns, namesOf } from './columns.js';
import { optionsOf, selectControl } from './controls.js';
import { familyPurpose, isRegression, suitedFamilies, takes } from './families.js';
import { field } from './form.js';
import { formulaOf, formulaParts } from './formula.js';
import { mapControl } from './rows_control.js';
import { termsControl } from './terms_control.js';

/** @typedef {import('./form.js').Field} Field */

/**
 * The usual fields, in order.
 * @type {Record<string, FieldLook>}
 */
export const MODEL_USUAL = {
  '/model/response': { hint: 'The column to explain.' },
  '/model/family': { hint: '' },
  '/model/trials': { hint: 'The column with the number of trials.' },
  '/model/components': { hint: 'How many normal components.' },
  '/model/predictors': { wide: true, hint: '' },
  '/model/terms': { wide: true },
  '/model/formula': {
    wide: true,
    label: 'Or write the formula',
    hint: 'As in R. It replaces the response, predictors and terms.',
  },
  '/model/columns': { wide: true, hint: '' },
  '/model/parameters': { wide: true },
  '/model/log_likelihood': { wide: true },
  '/model/log_prior': { wide: true },
  '/model/prior/parameters': {
    wide: true,
    label: 'Priors',
    hint: 'By the parameter’s name in the results, and in the data’s units. Others keep the default.',
  },
};

const LIKELY_RESPONSE = /^(y|response|outcome|target|label|class)$/i;
const REPLACED_BY_FORMULA = ['response', 'predictors', 'terms'];
const PRIOR_EXAMPLES = [
  'normal(0, 1)',
  'student_t(3, 0, 1)',
  'cauchy(0, 1)',
  'double_exponential(0, 1)',
  'exponential(1)',
  'gamma(2, 1)',
  'lognormal(0, 1)',
  'flat',
];

/**
 * The control for a field of the model, if it has a special one.
 * @param {string} pointer
 * @param {Schema} schema
 * @param {Column[]} columns
 */
export function modelControl(pointer, schema, columns) {
  switch (pointer) {
    case '/model/family':
      return selectControl(choicesOf(schema).map((family) => [family, words(family)]));
    case '/model/levels':
      return mapControl(schema, {
        key: { label: 'Column', suggestions: namesOf(columns) },
        value: { label: 'Levels' },
      });
    case '/model/reference':
      return mapControl(schema, {
        key: { label: 'Column', suggestions: namesOf(columns) },
        value: { label: 'Level', schema: { type: 'string' } },
      });
    case '/model/prior/parameters': {
      const names = columns.flatMap(({ name, levels }) => [
        name,
        ...(levels ?? []).map((level) => `${name}[${level}]`),
      ]);
      return mapControl(schema, {
        key: { label: 'Parameter', suggestions: ['Intercept', ...names] },
        value: { label: 'Distribution', suggestions: PRIOR_EXAMPLES },
        adding: 'Add a prior',
      });
    }
    default:
      return undefined;
  }
}

/**
 * A model as the form shows it: an earlier job's, or else a likely one.
 * @param {Column[]} columns
 * @param {string[]} families
 * @param {Draft} [earlier]
 * @returns {Draft}
 */
export function shownModel(columns, families, earlier) {
  const likely = likelyColumns(columns),
    response = likely.find(({ name }) => LIKELY_RESPONSE.test(name)) ?? likely.at(-1);
  const listed = namesOf(earlier ? defaultColumns(columns) : likely);
  const parts = earlier?.formula && formulaParts(earlier.formula, namesOf(columns));
  return {
    family: suitedFamilies(families, response)[0],
    response: response?.name,
    predictors: listed,
    columns: listed,
    ...earlier,
    ...(parts && { ...parts, formula: undefined }),
  };
}

/**
 * The model to send, in which built terms make a formula.
 * @param {Draft} model
 * @returns {Draft}
 */
export function sentModel({ terms, categorical, ...model }) {
  const { response, predictors, ...rest } = model;
  return {
    ...(terms ? { ...rest, formula: formulaOf({ response, predictors, terms }) } : model),
    ...(categorical?.length > 0 && { categorical }),
  };
}

/**
 * Keeps a model's fields in step with each other, and adds the one for terms.
 * @param {Map<string, Field>} fields by pointer
 * @param {Column[]} columns
 * @param {string[]} families
 * @returns {() => void} to call after any change
 */
export function linkModelFields(fields, columns, families) {
  const [family, response, predictors, formula] = [
    'family',
    'response',
    'predictors',
    'formula',
  ].map((name) => /** @type {Field} */ (fields.get(`/model/${name}`)));
  const terms = field(
    '/model/terms',
    termsControl(columns, ({ needs = [], replaces = [] }) =>
      predictors.write([...predictors.save(), ...needs].filter((name) => !replaces.includes(name))),
    ),
    { ...MODEL_USUAL['/model/terms'], label: 'More terms' },
  );
  fields.set(terms.pointer, terms);
  const preview = el('output', { class: 'formula', 'aria-label': 'The model’s formula' }),
    advice = el('p', { class: 'note' });
  terms.box.append(preview);
  family.box.append(advice);

  const suitedTo = (/** @type {string} */ column) =>
    suitedFamilies(
      families,
      columns.find(({ name }) => name === column),
    );
  /** @type {string | undefined} */
  let offeredFor;

  /** @param {string} column the response, or '' if a formula states it */
  function offerFamilies(column) {
    const suited = suitedTo(column),
      others = families.filter((name) => !suited.includes(name));
    // A family that the user did not choose follows the response.
    const follows = offeredFor && family.read() === suitedTo(offeredFor)[0];
    const chosen = (follows && suited[0]) || family.read();
    const group = (/** @type {string} */ label, /** @type {string[]} */ names) =>
      names.length > 0 && el('optgroup', { label }, optionsOf(names.map((n) => [n, words(n)])));
    fill(
      family.element,
      group(`For ${column}`, suited),
      group(suited.length ? 'Others' : 'Families', others),
    );
    family.write(chosen);
    offeredFor = column;
  }

  return () => {
    const written = Boolean(formula.read()) && isRegression(family.read());
    const column = written ? '' : (response.read() ?? '');
    if (column !== offeredFor) offerFamilies(column);
    for (const [pointer, { box }] of fields) {
      const [, part, name] = pointer.split('/');
      if (part !== 'model') continue;
      box.hidden = (written && REPLACED_BY_FORMULA.includes(name)) || !takes(family.read(), name);
    }
    const purpose = familyPurpose(family.read());
    fill(advice, purpose && `For ${purpose}.`);
    const parts = { response: column, predictors: predictors.read(), terms: terms.save() };
    fill(preview, formulaOf(parts));
  };
}
