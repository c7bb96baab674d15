// Where a job came from. `sources` has the jobs that it rests on, by id, unless they were deleted.

/**
 * server/http/web_routes.c follows the same fields.
 * @param {Draft} spec
 * @returns {string[]}
 */
export function parentIds({ coreset, fit, loo }) {
  return [coreset, fit, loo].flat().filter(Boolean);
}

/**
 * The job's spec, then its parent's, and so on.
 * @param {Job} job
 * @param {Sources} sources
 * @returns {Draft[]}
 */
function specsBehind({ spec }, sources) {
  const parent = sources[parentIds(spec)[0]];
  return [spec, ...(parent ? specsBehind(parent, sources) : [])];
}

/**
 * A field of the job's spec, or else of the nearest job behind it that has one. A job of several
 * parents, which share their rows, has no one model.
 * @param {string} name
 * @param {Job} job
 * @param {Sources} sources
 */
export function inherited(name, job, sources) {
  if (name === 'model' && parentIds(job.spec).length > 1) return undefined;
  return specsBehind(job, sources).find((spec) => spec[name])?.[name];
}

/**
 * A model in a line. The design's terms stand in for a spec that was deleted.
 * @param {Draft | undefined} model
 * @param {Partial<ResolvedModel>} [resolved]
 * @returns {string | undefined}
 */
export function modelText(model, resolved = {}) {
  const { response, offset, trials, weights, columns, terms } = { ...resolved, ...model };
  if (model?.formula) return model.formula;
  if (!response) return model?.log_likelihood ?? (columns ?? resolved.columns)?.join(', ');
  const roles = [response, offset, trials, weights];
  const predictors = model
    ? (model.predictors ?? resolved.columns?.filter((name) => !roles.includes(name)) ?? ['.'])
    : terms?.map(({ name }) => name).filter((name) => name !== 'Intercept');
  return `${response} ~ ${predictors?.join(' + ') || 1}`;
}

/**
 * @param {string} id
 * @returns {string} enough of a job's id to tell it from its neighbours
 */
export function shortId(id) {
  return id.slice(0, 'job_'.length + 6);
}
