// Forms whose fields are drawn from the API's schemas, and that show a problem beside its field.
import { button, el, fill, prose } from '../common/dom.js';
import { capitalised, words } from '../common/format.js';
import { choicesOf, typesOf } from '../common/schema.js';
import { Refusal, problemOf } from './api.js';

/**
 * `read` gives undefined for a field that is left to its default.
 * @typedef {{element: HTMLElement, read: () => any, write: (value: any) => void}} Control
 * @typedef {Control & {pointer: string, box: HTMLElement, error: HTMLElement}} Field
 */

let fieldsMade = 0;

/**
 * @param {[value: string, label: string][]} options
 * @returns {Control}
 */
export function selectControl(options) {
  const element = el(
    'select',
    {},
    options.map(([value, label]) => el('option', { value }, label)),
  );
  return {
    element,
    read: () => element.value || undefined,
    write: (value) => {
      element.value = value;
    },
  };
}

/**
 * Several of some names.
 * @param {string[]} names
 * @returns {Control}
 */
export function checklistControl(names) {
  const boxes = names.map((value) => el('input', { type: 'checkbox', value }));
  const write = (/** @type {string[]} */ values) => {
    const chosen = new Set(values);
    for (const box of boxes) box.checked = chosen.has(box.value);
  };
  const element = el(
    'div',
    { class: 'checklist', role: 'group', tabindex: -1 },
    el(
      'div',
      {},
      boxes.map((box) => el('label', {}, box, box.value)),
    ),
    button('All', () => write(names), 'plain'),
    button('None', () => write([]), 'plain'),
  );
  return { element, write, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

/**
 * @param {boolean} usual
 * @returns {Control}
 */
function flagControl(usual) {
  const element = el('input', { type: 'checkbox', checked: usual });
  return {
    element,
    read: () => (element.checked === usual ? undefined : element.checked),
    write: (value) => {
      element.checked = value;
    },
  };
}

/**
 * Text, or a number, array or object that is typed as JSON.
 * @param {Schema} schema
 * @returns {Control}
 */
function typedControl(schema) {
  const types = typesOf(schema),
    isText = types.includes('string');
  const isNumber = types.includes('number') || types.includes('integer');
  const show = (/** @type {unknown} */ value) => (isText ? String(value) : JSON.stringify(value));
  const example = schema.default ?? schema.examples?.[0];
  const element = el('input', {
    type: 'text',
    spellcheck: 'false',
    autocapitalize: 'off',
    class: !isNumber && 'code',
    placeholder:
      example !== undefined && `${schema.default === undefined ? 'such as ' : ''}${show(example)}`,
  });
  const read = () => {
    const text = element.value.trim();
    if (text === '' || isText) return text || undefined;
    if (isNumber && Number.isFinite(Number(text))) return Number(text);
    try {
      return JSON.parse(text);
    } catch {
      throw new Refusal({
        detail: isNumber
          ? 'This must be a number, such as 100 or 0.5.'
          : `This must be a JSON ${types[0]}.`,
      });
    }
  };
  return {
    element,
    read,
    write: (value) => {
      element.value = show(value);
    },
  };
}

/**
 * @param {Schema} schema
 * @returns {Control}
 */
export function controlOf(schema) {
  if (typesOf(schema).includes('boolean')) return flagControl(schema.default === true);
  if (!schema.enum) return typedControl(schema);
  const choices = choicesOf(schema).map(
    (choice) => /** @type {[string, string]} */ ([choice, choice]),
  );
  const control = selectControl(schema.default ? choices : [['', 'detect'], ...choices]);
  if (schema.default) control.write(schema.default);
  return {
    ...control,
    read: () => (control.read() === schema.default ? undefined : control.read()),
  };
}

/**
 * @param {string} pointer where its value goes in the request
 * @param {Control} control
 * @param {{label?: string, hint?: string, wide?: boolean}} look
 * @returns {Field}
 */
export function field(pointer, control, { label, hint, wide }) {
  const id = `field-${fieldsMade++}`,
    { element } = control;
  const error = el('p', { id: `${id}-error`, class: 'error', role: 'alert' });
  const name =
    label ?? capitalised(words(pointer.replace(/^(\/model)?\//, '').replaceAll('/', ' ')));
  element.id = id;
  element.setAttribute('aria-labelledby', `${id}-label`);
  element.setAttribute('aria-describedby', `${id}-error ${id}-hint`);
  const box = el(
    'div',
    { class: wide ? 'field wide' : 'field', 'data-pointer': pointer },
    el('label', { id: `${id}-label`, for: id }, name),
    element,
    error,
    el('p', { id: `${id}-hint`, class: 'note' }, prose(hint)),
  );
  return { ...control, pointer, box, error };
}

/**
 * The request that the fields in sight describe.
 * @param {Field[]} fields
 */
export function draftOf(fields) {
  /** @type {Draft} */
  const draft = {};
  for (const { pointer, read } of fields.filter(({ box }) => !box.hidden)) {
    let value;
    try {
      value = read();
    } catch (error) {
      throw new Refusal({ ...problemOf(error), pointer });
    }
    if (value === undefined) continue;
    const keys = pointer.split('/').slice(1),
      last = keys.pop() ?? '';
    keys.reduce((parent, key) => (parent[key] ??= {}), draft)[last] = value;
  }
  return draft;
}

/**
 * @param {Field[]} fields
 * @param {Draft} draft
 */
export function writeDraft(fields, draft) {
  for (const { pointer, write } of fields) {
    const value = pointer
      .split('/')
      .slice(1)
      .reduce((parent, key) => parent?.[key], draft);
    const isEmptyObject = value?.constructor === Object && Object.keys(value).length === 0;
    if (value !== undefined && value !== null && !isEmptyObject) write(value);
  }
}

/**
 * Its detail, and its line unless the detail names it.
 * @param {ReturnType<problemOf>} problem
 */
export function problemText({ detail, line }) {
  return line && !new RegExp(`\\blines? ${line}\\b`, 'i').test(detail)
    ? `Line ${line}: ${detail}`
    : detail;
}

/**
 * A form that runs `submit`, one at a time. A problem goes beside the field that it points at, or
 * else above the button.
 * @param {Field[]} fields
 * @param {Content} layout
 * @param {string} action the button's label
 * @param {() => Promise<void>} submit
 */
export function form(fields, layout, action, submit) {
  const general = el('p', { class: 'error', role: 'alert' });
  const go = el('button', { class: 'primary' }, action);
  const element = el(
    'form',
    { novalidate: true },
    layout,
    general,
    el('div', { class: 'controls' }, go),
  );

  /** @param {ReturnType<problemOf>} problem */
  function show(problem) {
    const blamed = fields.find(
      ({ pointer, box }) => !box.hidden && `${problem.pointer}/`.startsWith(`${pointer}/`),
    );
    fill(blamed?.error ?? general, problemText(problem));
    blamed?.box.closest('details')?.setAttribute('open', '');
    blamed?.element.setAttribute('aria-invalid', 'true');
    blamed?.element.focus();
  }

  element.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (go.hasAttribute('aria-disabled')) return;
    for (const error of [general, ...fields.map((each) => each.error)]) fill(error);
    for (const each of fields) each.element.removeAttribute('aria-invalid');
    go.setAttribute('aria-disabled', 'true');
    await submit().catch((error) => show(problemOf(error)));
    go.removeAttribute('aria-disabled');
  });
  return element;
}

/** @param {Field[]} fields */
export function fieldGrid(fields) {
  return el(
    'div',
    { class: 'fields' },
    fields.map(({ box }) => box),
  );
}

/**
 * A button for a request, with any problem beside it.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
export function actionButton(label, act) {
  const error = el('span', { class: 'error', role: 'alert' });
  return [
    button(label, () => {
      fill(error);
      act().catch((thrown) => fill(error, problemOf(thrown).detail));
    }),
    error,
  ];
}
