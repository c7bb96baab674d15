// The two columns on which clusters are best told apart.
import { bulkOf, finite } from './statistics.js';

const SEPARATION_BINS = 8;
/** Where one column tells all, this picks a second that does too, and not noise. */
const OWN_SHARE = 0.1;

/**
 * Each value's stretch of an axis, as the eye would see it.
 * @param {Figure[]} values
 */
function binsOf(values) {
  const [low, high] = bulkOf(finite(values));
  return values.map((value) => {
    const bin = Math.floor((SEPARATION_BINS * ((value ?? low) - low)) / (high - low)) || 0;
    return Math.min(Math.max(bin, 0), SEPARATION_BINS - 1);
  });
}

/** @param {number[]} codes */
function entropy(codes) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const code of codes) counts.set(code, (counts.get(code) ?? 0) + 1);
  return [...counts.values()].reduce(
    (sum, n) => sum - (n / codes.length) * Math.log(n / codes.length),
    0,
  );
}

/**
 * The column with the most mutual information with the cluster, H(cell) + H(cluster) − H(both),
 * and the one that adds most to it. A share of variance would favour a column that is constant but
 * for one small cluster. A lone column is paired with the position after it.
 * @param {PlotTable['columns']} columns
 * @param {number[]} cluster
 */
export function separatingPair(columns, cluster) {
  const bins = columns.map(({ values }) => binsOf(values));
  if (columns.length < 2) return [0, columns.length];
  const information = (/** @type {number[]} */ cells) =>
    entropy(cells) - entropy(cells.map((cell, i) => cell + SEPARATION_BINS ** 2 * cluster[i]));
  const alone = bins.map(information),
    first = alone.indexOf(Math.max(...alone));
  const together = bins.map((second, c) =>
    c === first
      ? -Infinity
      : information(second.map((bin, i) => bin + SEPARATION_BINS * bins[first][i])) +
        OWN_SHARE * alone[c],
  );
  return [first, together.indexOf(Math.max(...together))].sort((a, b) => a - b);
}
