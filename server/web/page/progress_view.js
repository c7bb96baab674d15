// A job that is queued or running.
import { el, fill } from '../common/dom.js';
import { capitalised, stopwatch, words } from '../common/format.js';
import { isActive, send } from './api.js';
import { actionButton } from './form.js';
import { problemOf } from './refusal.js';

const POLL_SECONDS = 0.5,
  RETRY_MS = 2000;

/**
 * By the daemon's clock, which may differ from the browser's.
 * @param {Job} job
 * @param {Response} reply
 */
function elapsedText({ started_at, created_at }, reply) {
  const now = Date.parse(reply.headers.get('Date') ?? '') || Date.now();
  const seconds = Math.max(now - Date.parse(started_at ?? created_at), 0) / 1000;
  return `${stopwatch(seconds)} ${started_at ? 'elapsed' : 'in the queue'}`;
}

/**
 * Shows progress until the job ends or the reader leaves.
 * @param {Job} job
 * @param {AbortSignal} left
 * @param {() => void} ended
 */
export function progressView(job, left, ended) {
  const bar = el('progress', { 'aria-label': 'Progress' }),
    stage = el('p', { role: 'status' }),
    elapsed = el('span', { role: 'timer' });
  const say = (/** @type {string} */ text) => stage.textContent === text || fill(stage, text);
  (async () => {
    for (let now = job; isActive(now) && !left.aborted;) {
      bar.value = now.progress.fraction;
      say(capitalised(words(now.progress.stage)));
      try {
        const reply = await send('GET', `v1/jobs/${job.id}?wait=${POLL_SECONDS}`);
        now = await reply.json();
        fill(elapsed, elapsedText(now, reply));
      } catch (error) {
        const { status = Infinity, detail } = problemOf(error);
        if (status < 500) break;
        say(`${detail} Trying again…`); // a daemon that restarts takes its jobs up again
        await new Promise((resolve) => {
          setTimeout(resolve, RETRY_MS);
        });
      }
    }
    if (!left.aborted) ended();
  })();
  const cancel = actionButton('Cancel', () => send('POST', `v1/jobs/${job.id}/cancel`));
  return [stage, el('div', { class: 'controls' }, bar, elapsed, cancel)];
}
