// Tables, and long lists in pages. On paper they are whole.
import { el, menu } from './dom.js';
import { isPrinting, redraw, redrawable } from './redraw.js';

const MOST_PRINTED_COLUMNS = 9;

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 */
function inGroupsOf(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, group) =>
    items.slice(group * size, (group + 1) * size),
  );
}

/**
 * @param {string[]} headers
 * @param {Content[][]} rows
 * @param {number} textColumns
 * @param {number[]} columns the positions to show after the first
 */
function tableOf(headers, rows, textColumns, columns) {
  const style = (/** @type {number} */ column) => column >= textColumns && 'number';
  const head = [0, ...columns].map((c) => el('th', { scope: 'col', class: style(c) }, headers[c]));
  const body = rows.map((cells) =>
    el(
      'tr',
      {},
      el('th', { scope: 'row' }, cells[0]),
      columns.map((c) => el('td', { class: style(c) }, cells[c])),
    ),
  );
  return el('table', {}, el('thead', {}, el('tr', {}, head)), el('tbody', {}, body));
}

/**
 * Each row's first cell is its header. The first `textColumns` are set left, and the rest right.
 * A wide table scrolls, and on paper is split into several.
 * @param {string} label
 * @param {string[]} headers
 * @param {Content[][]} rows
 */
export function table(label, headers, rows, textColumns = 1) {
  const columns = [...headers.keys()].slice(1);
  return el(
    'div',
    { class: 'scroll', tabindex: 0, role: 'region', 'aria-label': label },
    redrawable(() =>
      (isPrinting() ? inGroupsOf(columns, MOST_PRINTED_COLUMNS) : [columns]).map((some) =>
        tableOf(headers, rows, textColumns, some),
      ),
    ),
  );
}

/**
 * Draws `items` a page at a time, so that thousands of them stay quick.
 * @template Item
 * @param {string} noun
 * @param {Item[]} items
 * @param {number} size
 * @param {(page: Item[], first: number) => Content} draw
 */
export function paged(noun, items, size, draw) {
  const pages = inGroupsOf(items, size);
  let shown = 0;
  const body = redrawable(() =>
    pages.map((page, p) => (p === shown || isPrinting()) && draw(page, p * size)),
  );
  const ranges = pages.map(
    (page, p) => `${p * size + 1} to ${p * size + page.length} of ${items.length}`,
  );
  const choice = menu(noun, ranges, 0, (page) => {
    shown = page;
    redraw(body);
  });
  return [pages.length > 1 && el('div', { class: 'controls' }, choice), body];
}
