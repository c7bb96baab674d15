// Controls with a row for each entry: of a map, such as priors, or of a list of objects.
import { button, el } from '../common/dom.js';
import { announceChange, plainControl } from './controls.js';
import { Refusal } from './refusal.js';
import { labelOf } from './wording.js';

/**
 * @typedef {import('./controls.js').Control} Control
 * @typedef {{label: string, schema: Schema, required?: boolean, suggestions?: string[]}} RowPart
 */

let suggestionListsMade = 0;

/**
 * Its values are arrays of rows, with a value for each part. An empty row is none.
 * @param {RowPart[]} parts
 * @param {string} adding the button's label
 * @returns {Control}
 */
function rowsControl(parts, adding) {
  /** @type {Set<Control[]>} */
  const rows = new Set(),
    holder = el('div');
  const lists = parts.map(({ suggestions = [] }) =>
    el(
      'datalist',
      { id: `suggestions-${suggestionListsMade++}` },
      suggestions.map((value) => el('option', { value })),
    ),
  );

  function addRow() {
    const cells = parts.map(({ schema }) => plainControl(schema));
    cells.forEach((cell, p) => cell.element.setAttribute('list', lists[p].id));
    const remove = () => {
      rows.delete(cells);
      row.remove();
      add.focus();
      announceChange(holder);
    };
    const row = el(
      'div',
      { class: 'row' },
      cells.map((cell, p) => el('label', {}, el('span', {}, parts[p].label), cell.element)),
      button('Remove', remove, 'plain'),
    );
    rows.add(cells);
    holder.append(row);
    return cells;
  }

  function read() {
    const filled = [...rows]
      .map((cells) => cells.map((cell) => cell.read()))
      .filter((values) => values.some((value) => value !== undefined));
    const lacking = parts.find(
      ({ required }, p) => required && filled.some((values) => values[p] === undefined),
    );
    if (lacking) throw new Refusal({ detail: `Fill in “${lacking.label}” in every row.` });
    return filled;
  }

  /** @param {'write' | 'restore'} how */
  const setter = (how) => (/** @type {unknown[][]} */ all) => {
    rows.clear();
    holder.replaceChildren();
    for (const values of all) {
      addRow().forEach((cell, p) => (values[p] ?? null) !== null && cell[how](values[p]));
    }
  };

  const add = button(adding, () => addRow()[0].element.focus(), 'plain');
  return {
    element: el('div', { class: 'rows', role: 'group', tabindex: -1 }, holder, add, lists),
    read,
    write: setter('write'),
    save: () => [...rows].map((cells) => cells.map((cell) => cell.save())),
    restore: setter('restore'),
  };
}

/**
 * @param {Schema} schema of an object whose keys the user chooses
 * @param {{key?: Partial<RowPart>, value?: Partial<RowPart>, adding?: string}} [look]
 * @returns {Control}
 */
export function mapControl(schema, { key, value, adding = 'Add a row' } = {}) {
  const values = /** @type {Schema} */ (schema.additionalProperties);
  const [name, example] = Object.entries(schema.examples?.[0] ?? {})[0] ?? [];
  const control = rowsControl(
    [
      { label: 'Name', schema: { type: 'string', examples: [name] }, required: true, ...key },
      { label: 'Value', schema: { ...values, examples: [example] }, required: true, ...value },
    ],
    adding,
  );
  function read() {
    /** @type {[string, unknown][]} */
    const entries = control.read();
    const repeated = entries.find(([a], i) => entries.findIndex(([b]) => a === b) < i);
    if (repeated) throw new Refusal({ detail: `“${repeated[0]}” has two rows. Remove one.` });
    return entries.length ? Object.fromEntries(entries) : undefined;
  }
  return { ...control, read, write: (map) => control.write(Object.entries(map)) };
}

/**
 * @param {Schema} item
 * @returns {Control}
 */
function recordsControl({ properties = {}, required = [] }) {
  const names = Object.keys(properties);
  const control = rowsControl(
    names.map((name) => ({
      label: labelOf(name),
      schema: properties[name],
      required: required.includes(name),
    })),
    'Add a row',
  );
  function read() {
    /** @type {unknown[][]} */
    const rows = control.read();
    const records = rows.map((row) => Object.fromEntries(names.map((name, p) => [name, row[p]])));
    return records.length ? records : undefined;
  }
  const write = (/** @type {Draft[]} */ records) =>
    control.write(records.map((record) => names.map((name) => record[name])));
  return { ...control, read, write };
}

/**
 * The control for any field of the API.
 * @param {Schema} schema
 */
export function controlOf(schema) {
  if (typeof schema.additionalProperties === 'object') return mapControl(schema);
  return schema.items?.properties ? recordsControl(schema.items) : plainControl(schema);
}
