// Pieces that several kinds of result show.
import { el } from '../common/dom.js';

const VERDICTS = {
  good: 'The posterior from these rows is practically the same as from all rows.',
  fair: 'The posterior from these rows is near the full one, but visibly off.',
  poor: 'Do not use these rows in place of the table: their posterior is far from the full one.',
  unverified: 'The match to the full posterior cannot be vouched for. The warnings say why.',
};

/** @param {Job['spec']} spec */
function cureOf(spec) {
  if (spec.type !== 'coreset') return ' Build a new coreset for this model.';
  return ['nnls', 'corrected', 'auto'].includes(spec.algorithm ?? '')
    ? ' Build a larger coreset.'
    : ' Use the default algorithm, nnls, or build a larger coreset.';
}

/**
 * @param {Quality['verdict']} verdict
 * @param {Job['spec']} spec
 */
export function verdictNotice(verdict, spec) {
  return el(
    'div',
    { class: `notice ${verdict}` },
    el('h2', {}, `Verdict: ${verdict}`),
    el('p', {}, VERDICTS[verdict], ['fair', 'poor'].includes(verdict) && cureOf(spec)),
  );
}

/**
 * A posterior that version 0.1.0 stored has only the 90% interval.
 * @param {PosteriorResult['parameters'][0]} summary
 */
export function intervalOf({ lower, upper, q05, q50, q95 }) {
  return { low: lower ?? q05 ?? NaN, middle: q50 ?? NaN, high: upper ?? q95 ?? NaN };
}

/**
 * The rows and the class that a summary is of, if not of all.
 * @param {{by?: unknown, class?: unknown}} summary
 * @param {string | null | undefined} column that gives `by`
 */
export function strataOf({ by, class: ofClass }, column) {
  return [
    ...(by === undefined ? [] : [`${column} = ${by ?? 'missing'}`]),
    ...(ofClass === undefined ? [] : [`class ${ofClass}`]),
  ];
}

/**
 * Headline figures.
 * @param {([string, Content, string?] | false | undefined)[]} figures
 */
export function tiles(figures) {
  return el(
    'dl',
    { class: 'tiles' },
    figures.map(
      (tile) =>
        tile &&
        el(
          'div',
          {},
          el('dt', {}, tile[0]),
          el('dd', {}, tile[1]),
          tile[2] && el('dd', { class: 'note' }, tile[2]),
        ),
    ),
  );
}

/**
 * Marked by more than colour if it is suspect.
 * @param {string} text
 * @param {boolean} suspect
 */
export function flagged(text, suspect) {
  return suspect ? el('span', { class: 'flag' }, `! ${text}`) : text;
}
