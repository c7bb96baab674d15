// The inputs of a form. What one reads is what it shows, or it refuses.
import { button, el } from '../common/dom.js';
import { choicesOf, typesOf } from '../common/schema.js';
import { Refusal } from './refusal.js';

/**
 * `read` and `write` deal in the request's values, and `read` gives undefined for a field that is
 * left to its default. `save` and `restore` deal in what is on the screen, valid or not.
 * @typedef {{element: HTMLElement, read: () => any, write: (value: any) => void,
 *   save: () => any, restore: (saved: any) => void}} Control
 */

const WHOLE_NUMBER = /^[+-]?(\d+|\d+(\.\d+)?e\+?\d+)$/i,
  DECIMAL_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/**
 * Tells the form of a change that no input made.
 * @param {Element} element
 */
export function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true }));
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} element
 * @param {(text: string) => unknown} parse
 * @param {(value: any) => string} show
 * @returns {Control}
 */
export function inputControl(element, parse = String, show = String) {
  const restore = (/** @type {string} */ text) => {
    element.value = text;
  };
  return {
    element,
    read: () => (element.value.trim() === '' ? undefined : parse(element.value.trim())),
    write: (value) => restore(show(value)),
    save: () => element.value,
    restore,
  };
}

/** @param {[value: string, label: string][]} options */
export function optionsOf(options) {
  return options.map(([value, label]) => el('option', { value }, label));
}

/**
 * @param {[value: string, label: string][]} options
 * @returns {Control}
 */
export function selectControl(options) {
  const element = el('select', {}, optionsOf(options));
  const write = (/** @type {string} */ value) => {
    element.value = value;
  };
  return {
    element,
    read: () => element.value || undefined,
    write,
    save: () => element.value,
    restore: write,
  };
}

/**
 * Several of some names. `withhold` takes some out of sight, and so out of the list.
 * @param {string[]} names
 * @param {string[]} texts that stand for them
 * @returns {Control & {withhold: (names: string[]) => void}}
 */
export function checklistControl(names, texts = names) {
  const boxes = names.map((value) => el('input', { type: 'checkbox', value })),
    labels = boxes.map((box, i) => el('label', {}, box, texts[i]));
  const write = (/** @type {string[]} */ values) => {
    const chosen = new Set(values);
    for (const box of boxes) box.checked = chosen.has(box.value);
  };
  const shortcut = (/** @type {string} */ label, /** @type {string[]} */ values) =>
    button(
      label,
      () => {
        write(values);
        announceChange(element);
      },
      'plain',
    );
  const element = el(
    'div',
    { class: 'checklist', role: 'group', tabindex: -1 },
    el('div', {}, labels),
    shortcut('All', names),
    shortcut('None', []),
  );
  return {
    element,
    read: () => names.filter((_, i) => boxes[i].checked && !labels[i].hidden),
    write,
    save: () => names.filter((_, i) => boxes[i].checked),
    restore: write,
    withhold: (some) =>
      labels.forEach((label, i) => label.toggleAttribute('hidden', some.includes(names[i]))),
  };
}

/**
 * @param {boolean} usual
 * @returns {Control}
 */
function flagControl(usual) {
  const element = el('input', { type: 'checkbox', checked: usual });
  const write = (/** @type {boolean} */ value) => {
    element.checked = value;
  };
  return {
    element,
    read: () => (element.checked === usual ? undefined : element.checked),
    write,
    save: () => element.checked,
    restore: write,
  };
}

/** @param {string} text */
function numberOf(text) {
  if (DECIMAL_NUMBER.test(text) && Number.isFinite(Number(text))) return Number(text);
  throw new Refusal({ detail: 'This must be a number, such as 100 or 0.5.' });
}

/**
 * "1.000" is one to some and a thousand to others, so it is neither.
 * @param {string} text
 */
function wholeNumberOf(text) {
  const value = Number(text);
  if (!WHOLE_NUMBER.test(text) || !Number.isInteger(value)) {
    throw new Refusal({ detail: 'This must be a whole number with no separators, such as 1000.' });
  }
  if (/e/i.test(text) ? !Number.isSafeInteger(value) : BigInt(text) !== BigInt(value)) {
    throw new Refusal({ detail: `This cannot be stored exactly. Use at most ${2 ** 53}.` });
  }
  return value;
}

/**
 * @param {number} value
 * @param {Schema} schema
 */
function withinLimits(value, { minimum = -Infinity, maximum = Infinity }) {
  if (value < minimum) throw new Refusal({ detail: `This must be at least ${minimum}.` });
  if (value > maximum) throw new Refusal({ detail: `This must be at most ${maximum}.` });
  return value;
}

/**
 * Text, a number, or numbers with spaces between.
 * @param {Schema} schema
 */
function typedControl(schema) {
  const types = typesOf(schema);
  const show = (/** @type {unknown} */ value) => [value].flat().join(', ');
  const example = schema.default ?? schema.examples?.[0];
  const element = el('input', {
    type: 'text',
    spellcheck: 'false',
    autocapitalize: 'off',
    class: types.includes('string') && 'code',
    placeholder:
      example !== undefined && `${schema.default === undefined ? 'such as ' : ''}${show(example)}`,
  });
  const parse = (/** @type {string} */ text) => {
    if (types.includes('string')) return text;
    if (types.includes('integer')) return withinLimits(wholeNumberOf(text), schema);
    if (!types.includes('array')) return withinLimits(numberOf(text), schema);
    const numbers = text.split(/,?\s+/).map(numberOf);
    return numbers.length === 1 && types.includes('number') ? numbers[0] : numbers;
  };
  return inputControl(element, parse, show);
}

/** Names may hold commas and spaces, so each has a line. */
function linesControl() {
  return inputControl(
    el('textarea', { rows: 3, spellcheck: 'false', placeholder: 'one on each line' }),
    (text) => text.split(/\s*\n\s*/),
    (lines) => lines.join('\n'),
  );
}

/**
 * The control for a value or a list of values. rows_control.js has those for objects.
 * @param {Schema} schema
 * @returns {Control}
 */
export function plainControl(schema) {
  if (typesOf(schema).includes('boolean')) return flagControl(schema.default === true);
  if (schema.items && typesOf(schema.items).includes('string')) return linesControl();
  if (!schema.enum) return typedControl(schema);
  const choices = choicesOf(schema).map(
    (choice) => /** @type {[string, string]} */ ([choice, choice]),
  );
  const control = selectControl(schema.default ? choices : [['', 'automatic'], ...choices]);
  if (schema.default) control.write(schema.default);
  return {
    ...control,
    read: () => (control.read() === schema.default ? undefined : control.read()),
  };
}
