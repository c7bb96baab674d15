// Building elements. Strings become text nodes and nothing is parsed as HTML, so a table's names
// and levels can never be markup.

/**
 * An attribute that is a function is a listener, and one that is false or absent is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | EventListener>} [attributes]
 * @param {...Content} content
 */
export function el(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, content);
  return element;
}

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flattened(content) {
  if (Array.isArray(content)) return content.flatMap(flattened);
  return content ? [content] : [];
}

/**
 * @param {Element} element
 * @param {...Content} content
 */
export function fill(element, ...content) {
  element.replaceChildren(...flattened(content));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {EventListener} click
 * @param {string} [style]
 */
export function button(label, click, style) {
  return el('button', { type: 'button', class: style, click }, label);
}

/**
 * @param {string} title
 * @param {Content} explanation
 * @param {...Content} content
 */
export function section(title, explanation, ...content) {
  const lead = explanation && el('p', { class: 'lead' }, explanation);
  return el('section', {}, el('h2', {}, title), lead, content);
}

/**
 * @param {string} title
 * @param {...Content} content
 */
export function disclosure(title, ...content) {
  return el('details', {}, el('summary', {}, title), content);
}

/**
 * @param {string} kind
 * @param {string} title
 * @param {Content[]} facts
 */
export function heading(kind, title, facts) {
  return el(
    'header',
    { class: 'heading' },
    el('p', { class: 'eyebrow' }, kind),
    el('h1', { tabindex: -1 }, title),
    el(
      'ul',
      { class: 'facts' },
      facts.filter(Boolean).map((fact) => el('li', {}, fact)),
    ),
  );
}

/** @param {string} text */
export function codeBlock(text) {
  return el('pre', { tabindex: 0 }, text);
}

/**
 * The API reference's text, in which backticks mark code.
 * @param {string} [text]
 */
export function prose(text = '') {
  return text.split('`').map((part, i) => (i % 2 ? el('code', {}, part) : part));
}

/** @param {Content[]} warnings */
export function warningList(warnings) {
  return (
    warnings.length > 0 &&
    el(
      'div',
      { class: 'notice warnings' },
      el('h2', {}, warnings.length === 1 ? 'Warning' : 'Warnings'),
      el(
        'ul',
        {},
        warnings.map((warning) => el('li', {}, warning)),
      ),
    )
  );
}

/**
 * A labelled menu, which tells the position of the choice.
 * @param {string} label
 * @param {string[]} choices
 * @param {number} chosen
 * @param {(position: number) => void} choose
 */
export function menu(label, choices, chosen, choose) {
  const select = el(
    'select',
    {},
    choices.map((choice, i) => el('option', { selected: i === chosen }, choice)),
  );
  select.addEventListener('change', () => choose(select.selectedIndex));
  return el('label', { class: 'menu' }, el('span', {}, label), select);
}
