// Formulas, written for those who do not know their syntax.

const PLAIN_NAME = /^(?!(pi|TRUE|FALSE)$)[A-Za-z][\w.]*$/;
const SUMMAND = /(?:`(?:\\.|[^`\\])*`|\((?:`(?:\\.|[^`\\])*`|[^`)])*\)|[^`(+~])+/g;
/** How the terms of terms_control.js look. */
const BUILT_TERM = /^(s|ns|I)\(|^\(1 |:/;

/** @param {string} name a column's */
export function formulaName(name) {
  return PLAIN_NAME.test(name) ? name : `\`${name.replace(/[`\\]/g, '\\$&')}\``;
}

/** @param {{response: string, predictors: string[], terms: string[]}} model */
export function formulaOf({ response, predictors, terms }) {
  const summands = [...predictors.map(formulaName), ...terms];
  return `${formulaName(response)} ~ ${summands.join(' + ') || 1}`;
}

/**
 * The parts from which formulaOf gives this very formula, if it has a built term.
 * @param {string} formula
 * @param {string[]} columns
 */
export function formulaParts(formula, columns) {
  const named = new Map(columns.map((name) => [formulaName(name), name]));
  const [left, ...right] = (formula.match(SUMMAND) ?? []).map((part) => part.trim());
  const parts = {
    response: named.get(left) ?? '',
    predictors: right.flatMap((part) => named.get(part) ?? []),
    terms: right.filter((part) => !named.has(part) && BUILT_TERM.test(part)),
  };
  return parts.terms.length && formulaOf(parts) === formula ? parts : undefined;
}
