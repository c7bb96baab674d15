// Each type of job is one file of this folder, and one entry here. types.d.ts explains an entry.
import { codeBlock } from '../common/dom.js';
import { capitalised, words } from '../common/format.js';
import { CHECK } from './check.js';
import { CORESET } from './coreset.js';
import { EFFECTS } from './effects.js';
import { COMPARE, LOO } from './loo.js';
import { MIXTURE } from './mixture.js';
import { POSTERIOR } from './posterior.js';
import { PREDICTION } from './prediction.js';
import { PREDICTIVE_CHECK } from './predictive_check.js';

/**
 * In the order in which they are offered.
 * @type {Record<string, JobType<any>>}
 */
export const JOB_TYPES = {
  coreset: CORESET,
  posterior: POSTERIOR,
  check: CHECK,
  dpmm: MIXTURE,
  predict: PREDICTION,
  predictive_check: PREDICTIVE_CHECK,
  effects: EFFECTS,
  loo: LOO,
  compare: COMPARE,
};

/**
 * A type with no entry shows its result as it is.
 * @param {string} name
 * @returns {JobType<any>}
 */
export function jobType(name) {
  return (
    JOB_TYPES[name] ?? {
      title: capitalised(words(name)),
      view: ({ result }) => ({ title: 'Result', body: codeBlock(JSON.stringify(result, null, 2)) }),
    }
  );
}

/**
 * A job's own settings, in a few words each.
 * @param {Draft} spec
 */
export function settingsOf(spec) {
  return [...(jobType(spec.type).facts?.(spec) ?? []), spec.seed && `seed ${spec.seed}`].filter(
    Boolean,
  );
}
