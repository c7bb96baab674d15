// The little arithmetic that plots need.

export const NORMAL_Q95 = 1.6448536269514722;

/**
 * @param {number} from
 * @param {number} to
 * @param {number} points
 */
function grid(from, to, points) {
  return Array.from({ length: points }, (_, i) => from + ((to - from) * i) / (points - 1));
}

/** @param {Figure[]} values */
export function finite(values) {
  return values.filter((value) => value !== null);
}

/** @param {number[]} values */
export function average(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/**
 * The ends of the middle 98% of the values.
 * @param {number[]} values
 */
export function bulkOf(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return [0.01, 0.99].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
}

/**
 * @param {number} x
 * @param {number} mean
 * @param {number} sd
 */
function normalDensity(x, mean, sd) {
  return Math.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * Math.sqrt(2 * Math.PI));
}

/**
 * @param {Figure} mean
 * @param {Figure} sd
 * @returns {Point[]}
 */
export function normalCurve(mean, sd) {
  if (mean === null || !sd) return [];
  return grid(mean - 3.6 * sd, mean + 3.6 * sd, 81).map((x) => ({
    x,
    y: normalDensity(x, mean, sd),
  }));
}

/**
 * A Gaussian kernel estimate, with Silverman's bandwidth 0.9 min(sd, IQR / 1.34) n^(-1/5). It spans
 * the middle 99.8% of the values, so it never runs past a bound. Empty if they are all the same.
 * @param {number[]} values
 * @returns {Point[]}
 */
export function kernelDensity(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const quantile = (/** @type {number} */ p) => sorted[Math.round(p * (sorted.length - 1))];
  if (!(quantile(0.001) < quantile(0.999))) return [];
  const mean = average(values),
    sd = Math.sqrt(average(values.map((value) => (value - mean) ** 2)));
  const spread = Math.min(sd, (quantile(0.75) - quantile(0.25)) / 1.34) || sd;
  const bandwidth = 0.9 * spread * values.length ** -0.2;
  return grid(quantile(0.001), quantile(0.999), 100).map((x) => ({
    x,
    y: average(values.map((value) => normalDensity(x, value, bandwidth))),
  }));
}

/**
 * Counts in √n equal bins, at their middles.
 * @param {number[]} values
 * @returns {Point[]}
 */
export function histogram(values) {
  const least = Math.min(...values),
    range = Math.max(...values) - least;
  const length = range > 0 ? Math.ceil(Math.sqrt(values.length)) : 1;
  const bins = Array.from({ length }, (_, i) => ({
    x: least + ((i + 0.5) * range) / length,
    y: 0,
  }));
  for (const value of values) {
    bins[Math.min(Math.floor((length * (value - least)) / (range || 1)), length - 1)].y++;
  }
  return bins;
}

/**
 * The ellipse that holds 95% of a bivariate normal: a circle of radius √(−2 log 0.05), times the
 * covariance's Cholesky factor.
 * @param {Point} centre
 * @param {number} xx
 * @param {number} xy
 * @param {number} yy
 * @returns {Point[]}
 */
export function ellipse(centre, xx, xy, yy) {
  const radius = Math.sqrt(-2 * Math.log(0.05));
  const a = Math.sqrt(xx),
    b = xy / a,
    c = Math.sqrt(Math.max(yy - b * b, 0));
  return grid(0, 2 * Math.PI, 73).map((angle) => ({
    x: centre.x + radius * a * Math.cos(angle),
    y: centre.y + radius * (b * Math.cos(angle) + c * Math.sin(angle)),
  }));
}

/**
 * In [−0.5, 0.5), and the same for a row in every plot.
 * @param {number} row
 * @param {number} salt
 */
export function jitter(row, salt) {
  const noise = 43758.5453 * Math.sin(12.9898 * row + 78.233 * salt);
  return noise - Math.floor(noise) - 0.5;
}
