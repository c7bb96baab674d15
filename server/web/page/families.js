// Which families suit a response, and which fields each one takes. The daemon's reference says
// which families there are.

const MOST_NUMBERED_CLASSES = 20;

/**
 * What its values could be. A number column with no `range` is only known to be a number.
 * @param {Column} column
 */
function traitsOf({ type, level_count, range }) {
  const { min = NaN, max = NaN, whole = false } = range ?? {};
  const span = whole && max - min < MOST_NUMBERED_CLASSES ? max - min + 1 : 0;
  const classes = type === 'category' ? (level_count ?? 0) : span,
    number = type !== 'category' && classes !== 2;
  return {
    number,
    binary: classes === 2,
    classes: classes > 2,
    count: number && whole && min >= 0,
    countWithZeros: number && whole && min === 0,
    positive: number && min > 0,
    amountWithZeros: number && !whole && min === 0,
    share: min > 0 && max < 1,
  };
}

/**
 * The trait that each family needs, and how the page explains the family. A response starts with
 * the first that suits it.
 * @type {Record<string, [keyof ReturnType<typeof traitsOf>, string]>}
 */
const SUITS = {
  logistic: ['binary', 'two classes'],
  linear: ['number', 'any number'],
  student_t: ['number', 'numbers with outliers'],
  negative_binomial: ['count', 'counts'],
  poisson: ['count', 'counts whose variance is their mean'],
  binomial: ['count', 'successes out of some trials'],
  zero_inflated_negative_binomial: ['countWithZeros', 'counts with extra zeros'],
  zero_inflated_poisson: ['countWithZeros', 'Poisson counts with extra zeros'],
  hurdle_negative_binomial: ['countWithZeros', 'counts whose zeros have their own cause'],
  hurdle_poisson: ['countWithZeros', 'Poisson counts whose zeros have their own cause'],
  gamma: ['positive', 'positive amounts, modelling their mean'],
  lognormal: ['positive', 'positive amounts, modelling their logarithm'],
  weibull: ['positive', 'times until an event'],
  hurdle_gamma: ['amountWithZeros', 'amounts that may be zero, modelling their mean'],
  hurdle_lognormal: ['amountWithZeros', 'amounts that may be zero, modelling their logarithm'],
  beta: ['share', 'shares between 0 and 1'],
  softmax: ['classes', 'classes in no order'],
  ordinal: ['classes', 'classes in order'],
};

const OF_COLUMNS = ['gaussian', 'gaussian_mixture'];

/** @param {string} family */
export function isRegression(family) {
  return ![...OF_COLUMNS, 'custom', 'log_lik'].includes(family);
}

/** @param {...string} families */
function onlyFor(...families) {
  return (/** @type {string} */ family) => families.includes(family);
}

/**
 * The families that take a field of the model, if not all do.
 * @type {Record<string, (family: string) => boolean>}
 */
const TAKEN_BY = {
  formula: isRegression,
  formulas: isRegression,
  response: isRegression,
  predictors: isRegression,
  terms: isRegression,
  categorical: isRegression,
  levels: isRegression,
  reference: isRegression,
  offset: (family) => isRegression(family) && family !== 'softmax',
  trials: onlyFor('binomial'),
  link: onlyFor('logistic', 'binomial', 'ordinal'),
  columns: onlyFor(...OF_COLUMNS),
  variance: onlyFor('gaussian'),
  components: onlyFor('gaussian_mixture'),
  parameters: onlyFor('custom'),
  log_likelihood: onlyFor('custom'),
  log_prior: onlyFor('custom'),
  where: (family) => family !== 'log_lik',
  case: (family) => isRegression(family) || family === 'custom',
  prior: (family) => isRegression(family) || OF_COLUMNS.includes(family),
};

/**
 * @param {string} family
 * @param {string} name a field of the model
 */
export function takes(family, name) {
  return TAKEN_BY[name]?.(family) ?? true;
}

/** @param {string} family */
export function familyPurpose(family) {
  return SUITS[family]?.[1];
}

/**
 * The likeliest first.
 * @param {string[]} families the daemon's
 * @param {Column | undefined} response
 */
export function suitedFamilies(families, response) {
  const traits = response && traitsOf(response);
  return Object.keys(SUITS).filter(
    (family) => families.includes(family) && traits?.[SUITS[family][0]],
  );
}
