// Choosing among a dataset's columns.
import { checklistControl, selectControl } from './controls.js';

/** Fields that give one column a role, which keeps it out of the lists. */
export const COLUMN_ROLES = ['response', 'offset', 'trials', 'weights'];
const MOST_DEFAULT_LEVELS = 100;

/** @param {Column[]} columns */
export function namesOf(columns) {
  return columns.map(({ name }) => name);
}

/**
 * What a spec with no list uses: not a coreset's own columns, nor those that had no name.
 * @param {Column[]} columns
 */
export function defaultColumns(columns) {
  const byPosition = (/** @type {Column} */ { name }, /** @type {number} */ c) =>
    name === `column${c + 1}`;
  const hasHeader = !columns.every(byPosition);
  return columns.filter(
    (column, c) =>
      !['.row', '.weight', 'Unnamed: 0'].includes(column.name) &&
      !(hasHeader && byPosition(column, c)),
  );
}

/**
 * What a form starts with: nor text that looks like IDs, nor numbers mixed with text.
 * @param {Column[]} columns
 */
export function likelyColumns(columns) {
  return defaultColumns(columns).filter(
    ({ type, level_count }) =>
      type === 'number' ||
      (type === 'category' && (level_count ?? Infinity) <= MOST_DEFAULT_LEVELS),
  );
}

/**
 * The control for a field that names columns, if this is one.
 * @param {string} name
 * @param {Column[]} columns
 */
export function columnControl(name, columns) {
  const numeric = namesOf(columns.filter(({ type }) => type === 'number'));
  if (name === 'columns') return checklistControl(numeric);
  if (name === 'predictors') return checklistControl(namesOf(columns));
  if (name === 'categorical') {
    return checklistControl(namesOf(columns.filter(({ type }) => type !== 'category')));
  }
  if (![...COLUMN_ROLES, 'by'].includes(name)) return undefined;
  const choices = { response: namesOf(columns), by: ['', ...namesOf(columns)] }[name] ?? [
    '',
    ...numeric,
  ];
  return selectControl(choices.map((column) => [column, column || 'none']));
}
