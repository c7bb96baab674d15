// Schemas as tables of fields.
import { el, prose } from '../common/dom.js';
import { digits } from '../common/format.js';
import { choicesOf, resolved, typesOf } from '../common/schema.js';
import { table } from '../common/tables.js';

/**
 * @param {Content[]} items
 * @param {string} separator
 * @returns {Content[]}
 */
export function joined(items, separator) {
  return items.map((item, i) => [i > 0 && separator, item]);
}

/** @param {string} [text] */
export function paragraphs(text) {
  return text
    ?.trim()
    .split('\n\n')
    .map((paragraph) => el('p', {}, prose(paragraph)));
}

/**
 * Only these get an entry. The others are spelt out where they are used.
 * @param {Schema} schema
 */
export function isComposite({ properties, oneOf }) {
  return Boolean(properties ?? oneOf);
}

/**
 * @param {OpenApi} api
 * @param {Schema} given
 * @returns {Content}
 */
export function typeText(api, given) {
  const schema = resolved(api, given),
    name = given.$ref?.split('/').at(-1);
  if (name && isComposite(schema)) return el('a', { href: `#${name}` }, name);
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices)
    return joined(
      choices.map((choice) => typeText(api, choice)),
      ' or ',
    );
  const members = typeof schema.additionalProperties === 'object' && schema.additionalProperties;
  return joined(
    [schema.type ?? []].flat().map((type) => {
      const inner = { array: schema.items, object: members }[type];
      return [type, inner && [' of ', typeText(api, inner)]];
    }),
    ' or ',
  );
}

/**
 * Its description, then its values, range, default and example.
 * @param {Schema} schema
 */
export function meaning(schema) {
  const code = (/** @type {unknown} */ value) =>
    el('code', {}, typeof value === 'string' ? value : JSON.stringify(value));
  const limits = Object.entries({
    above: schema.exclusiveMinimum,
    'at least': schema.minimum,
    'at most': schema.maximum,
  }).flatMap(([relation, limit]) =>
    limit === undefined ? [] : `${relation} ${digits(limit, 16)}`,
  );
  const notes = [
    schema.const && ['always ', code(schema.const)],
    schema.enum && ['one of ', joined(choicesOf(schema).map(code), ', ')],
    limits.join(' and '),
    schema.default !== undefined && ['by default ', code(schema.default)],
    schema.examples && ['such as ', code(schema.examples[0])],
  ].filter(Boolean);
  return [
    prose(schema.description),
    notes.length > 0 && el('div', { class: 'note' }, joined(notes, '; ')),
  ];
}

/**
 * @param {string} name
 * @param {string | false | undefined} note
 */
export function fieldName(name, note) {
  return [el('code', {}, name), note && el('div', { class: 'note' }, note)];
}

/**
 * Objects with no name of their own are flattened.
 * @param {OpenApi} api
 * @param {Schema} owner
 * @returns {Content[][]}
 */
function fieldRows(api, owner, prefix = '') {
  return Object.entries(owner.properties ?? {}).flatMap(([name, given]) => {
    const schema = resolved(api, given),
      named = given.$ref && isComposite(schema);
    const required = owner.required?.includes(name);
    // In a request, any optional field may be null, and saying so each time is noise.
    const shown = required || named ? given : { ...schema, $ref: undefined, type: typesOf(schema) };
    return [
      [
        fieldName(prefix + name, required && 'required'),
        typeText(api, shown),
        meaning(named ? given : schema),
      ],
      ...fieldRows(api, given, `${prefix}${name}.`),
      ...fieldRows(api, given.items ?? {}, `${prefix}${name}[].`),
    ];
  });
}

/**
 * @param {OpenApi} api
 * @param {string} name
 * @param {Schema} schema
 * @returns {Content}
 */
export function schemaEntry(api, name, schema) {
  const fields = (/** @type {Schema} */ owner) =>
    owner.properties &&
    table(`Fields of ${name}`, ['Field', 'Type', 'Meaning'], fieldRows(api, owner), 3);
  return el(
    'article',
    { id: name },
    el('h3', {}, name),
    paragraphs(schema.description),
    fields(schema),
    schema.oneOf && [
      el('p', {}, 'One of:'),
      el(
        'ul',
        {},
        schema.oneOf.map((choice) =>
          el('li', {}, choice.title && `${choice.title}: `, typeText(api, choice), fields(choice)),
        ),
      ),
    ],
  );
}
