// Pieces that several kinds of result show.
import { el } from '../common/dom.js';

const VERDICTS = {
  good: 'The posterior from these rows is practically the same as from all rows.',
  fair:
    'The posterior from these rows is near the full one, but visibly off. For a closer match, ' +
    'build a larger coreset.',
  poor:
    'Do not use these rows in place of the table: their posterior is far from the full one. ' +
    'Build a larger coreset for this model.',
  unverified: 'The match to the full posterior cannot be vouched for. The warnings say why.',
};

/** @param {Quality['verdict']} verdict */
export function verdictNotice(verdict) {
  return el(
    'div',
    { class: `notice ${verdict}` },
    el('h2', {}, `Verdict: ${verdict}`),
    el('p', {}, VERDICTS[verdict]),
  );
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
