// Adding an interaction, a curve or a group term from menus.
import { button, el, fill, menu } from '../common/dom.js';
import { announceChange } from './controls.js';
import { formulaName } from './formula.js';

/**
 * A term, and the predictors that it needs beside it and that it stands in for.
 * @typedef {{term: string, needs?: string[], replaces?: string[]}} BuiltTerm
 * @typedef {object} TermKind
 * @property {string} name
 * @property {string} purpose
 * @property {{label: string, numeric?: boolean, none?: string}[]} menus each of a column
 * @property {(...columns: string[]) => BuiltTerm} build
 */

/** @type {TermKind[]} */
const TERM_KINDS = [
  {
    name: 'Interaction',
    purpose: 'One column’s effect depends on another column.',
    menus: [{ label: 'Of' }, { label: 'With' }],
    build: (a, b) => ({ term: `${formulaName(a)}:${formulaName(b)}`, needs: [a, b] }),
  },
  {
    name: 'Curve',
    purpose: 'A curve takes the place of a straight line. The data decide how smooth it is.',
    menus: [{ label: 'Of', numeric: true }],
    build: (x) => ({ term: `s(${formulaName(x)})`, replaces: [x] }),
  },
  {
    name: 'Spline',
    purpose: 'A curve of four pieces takes the place of a straight line. It is quicker to fit.',
    menus: [{ label: 'Of', numeric: true }],
    build: (x) => ({ term: `ns(${formulaName(x)}, 4)`, replaces: [x] }),
  },
  {
    name: 'Square',
    purpose: 'A straight line gets one bend.',
    menus: [{ label: 'Of', numeric: true }],
    build: (x) => ({ term: `I(${formulaName(x)}^2)`, needs: [x] }),
  },
  {
    name: 'Group',
    purpose: 'Each level, such as a person or a school, has its own effect, pooled with the rest.',
    menus: [{ label: 'For each' }, { label: 'Own slope of', none: 'nothing' }],
    build: (group, x) => ({
      term: `(1${x ? ` + ${formulaName(x)}` : ''} | ${formulaName(group)})`,
      needs: x ? [x] : [],
      replaces: [group],
    }),
  },
  {
    name: 'Nested groups',
    purpose: 'As a group, with smaller ones inside it, such as the classes of each school.',
    menus: [{ label: 'For each' }, { label: 'And within it each' }],
    build: (outer, inner) => ({
      term: `(1 | ${formulaName(outer)} / ${formulaName(inner)})`,
      replaces: [outer, inner],
    }),
  },
];

/**
 * Its value is the terms' texts. `withhold` names the columns that have another role.
 * @param {Column[]} columns
 * @param {(built: BuiltTerm) => void} added
 * @returns {import('./controls.js').Control & {withhold: (names: string[]) => void}}
 */
export function termsControl(columns, added) {
  /** @type {string[]} */
  let terms = [];
  const list = el('ul', { class: 'terms' }),
    menus = el('div', { class: 'controls' }),
    purpose = el('p', { class: 'note', role: 'status' });
  let kind = TERM_KINDS[0],
    offered = columns;
  /** @type {string[]} */
  let chosen = [];

  /** @param {string[]} texts */
  function write(texts) {
    terms = [...new Set(texts)];
    fill(
      list,
      terms.map((term) => {
        const remove = () => {
          write(terms.filter((other) => other !== term));
          add.focus();
          announceChange(list);
        };
        return el('li', {}, el('code', {}, term), button('Remove', remove, 'plain'));
      }),
    );
  }

  function drawMenus() {
    const names = kind.menus.map(({ numeric, none }) => [
      ...(none ? [''] : []),
      ...offered.filter(({ type }) => !numeric || type === 'number').map(({ name }) => name),
    ]);
    const starts = kind.menus.map(({ none }, m) => (none ? 0 : Math.min(m, names[m].length - 1)));
    chosen = starts.map((start, m) => names[m][start]);
    fill(purpose, kind.purpose);
    fill(
      menus,
      kind.menus.map(({ label, none = '' }, m) =>
        menu(
          label,
          names[m].map((name) => name || none),
          starts[m],
          (position) => (chosen[m] = names[m][position]),
        ),
      ),
    );
  }

  const add = button('Add the term', () => {
    if (chosen.some((name) => name === undefined) || chosen[0] === chosen[1]) {
      fill(
        purpose,
        `This needs ${chosen.length > 1 ? 'two different columns' : 'a number column'}.`,
      );
      return;
    }
    const built = kind.build(...chosen);
    fill(purpose, kind.purpose);
    write([...terms, built.term]);
    added(built);
    announceChange(list);
  });
  const kinds = menu(
    'Kind',
    TERM_KINDS.map(({ name }) => name),
    0,
    (position) => {
      kind = TERM_KINDS[position];
      drawMenus();
    },
  );
  drawMenus();
  return {
    element: el(
      'div',
      { role: 'group', tabindex: -1 },
      el('div', { class: 'controls' }, kinds, menus, add),
      purpose,
      list,
    ),
    read: () => (terms.length ? terms : undefined),
    write,
    save: () => terms,
    restore: write,
    withhold(names) {
      const free = columns.filter(({ name }) => !names.includes(name));
      if (free.length === offered.length && free.every((each, i) => each === offered[i])) return;
      offered = free;
      drawMenus();
    },
  };
}
