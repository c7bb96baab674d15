// Forms of labelled fields, which show a problem beside its field.
import { button, el, fill, prose } from '../common/dom.js';
import { Refusal, problemOf } from './refusal.js';
import { labelOf, problemText } from './wording.js';

/**
 * @typedef {import('./controls.js').Control & {withhold?: (columns: string[]) => void}} FieldControl
 * @typedef {FieldControl & {pointer: string, box: HTMLElement, error: HTMLElement}} Field
 */

let fieldsMade = 0;

/**
 * @param {string} pointer where its value goes in the request
 * @param {FieldControl} control
 * @param {FieldLook} look
 * @returns {Field}
 */
export function field(pointer, control, { label, hint, wide }) {
  const id = `field-${fieldsMade++}`,
    { element } = control;
  const error = el('p', { id: `${id}-error`, class: 'error', role: 'alert' });
  const name = label ?? labelOf(pointer.replace(/^(\/model)?\//, '').replaceAll('/', ' '));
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
    if (value !== undefined && value !== null) write(value);
  }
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
    try {
      await submit();
    } catch (error) {
      show(problemOf(error));
    }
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
      act().catch((thrown) => fill(error, problemText(problemOf(thrown))));
    }),
    error,
  ];
}
