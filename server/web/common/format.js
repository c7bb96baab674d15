// Numbers and times as people read them. In a result, a number that is not finite is null.

const ABSENT = '–';

/** @param {string} text */
function withMinus(text) {
  return text.replace(/^-(?=[0.]*$)/, '').replace(/-/g, '−');
}

/** @param {number} value */
export function count(value) {
  return Math.round(value).toLocaleString('en-US');
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/**
 * @param {Figure} value
 * @param {number} places
 */
export function decimals(value, places) {
  return value === null || !Number.isFinite(value) ? ABSENT : withMinus(value.toFixed(places));
}

/**
 * To so many significant digits, without trailing zeros.
 * @param {Figure} value
 */
export function digits(value, significant = 3) {
  if (value === null || !Number.isFinite(value)) return ABSENT;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7)) {
    return withMinus(value.toExponential(significant - 1).replace(/\.?0*e\+?/, 'e'));
  }
  return withMinus(value.toLocaleString('en-US', { maximumSignificantDigits: significant }));
}

/**
 * To the place of the second digit of `sd`.
 * @param {Figure} value
 * @param {Figure} sd
 */
export function toSpread(value, sd) {
  if (value === null || !sd) return digits(value, 4);
  const places = 1 - Math.floor(Math.log10(sd));
  if (places <= 7 && Math.abs(value) < 1e9) return decimals(value, Math.max(places, 0));
  const significant = places + 1 + Math.floor(Math.log10(Math.abs(value)));
  return digits(value, Math.min(Math.max(significant, 1), 15));
}

/** @param {number} fraction */
export function percent(fraction) {
  return `${digits(100 * fraction, fraction < 0.1 ? 2 : 3)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${digits(1000 * seconds, 2)} ms`;
  return seconds < 120 ? `${digits(seconds, 2)} s` : `${digits(seconds / 60, 2)} min`;
}

/**
 * As a clock shows it: 0:07, or 1:02:03.
 * @param {number} seconds
 */
export function stopwatch(seconds) {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const [first, ...others] = hours ? [hours, ...rest] : rest;
  return [first, ...others.map((part) => String(part).padStart(2, '0'))].join(':');
}

/** @param {string} time */
export function moment(time, withYear = true) {
  return new Date(time).toLocaleString(undefined, {
    year: withYear ? 'numeric' : undefined,
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
  });
}

/**
 * An identifier such as negative_binomial, as words.
 * @param {string} name
 */
export function words(name) {
  return name.replaceAll('_', ' ');
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A spec's JSON, without the nulls that stand for defaults.
 * @param {object} spec
 */
export function specText(spec, indent = 2) {
  return JSON.stringify(spec, (_, value) => value ?? undefined, indent);
}
