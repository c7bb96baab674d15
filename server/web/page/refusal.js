// What is thrown when the daemon, or the page itself, refuses something.

/** @typedef {Partial<Problem> & {detail: string}} PageProblem */

export class Refusal extends Error {
  /** @param {PageProblem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * What to tell of anything that was thrown.
 * @param {unknown} error
 * @returns {PageProblem}
 */
export function problemOf(error) {
  return error instanceof Refusal ? error.problem : { detail: String(error) };
}
