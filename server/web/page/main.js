// The page at /. The address after # says which view is shown.
import { button, byId, el, fill, heading } from '../common/dom.js';
import { get } from './api.js';
import { datasetView } from './dataset_view.js';
import { followingView } from './following_view.js';
import { refreshHistory } from './history.js';
import { jobView } from './job_view.js';
import { attendToPlans } from './one_step.js';
import { problemOf } from './refusal.js';
import { appendView, uploadView } from './upload_view.js';
import { problemText } from './wording.js';

/** @type {OpenApi | undefined} */
let openApi;
let leaving = new AbortController();

/** @param {unknown} error */
function failureView(error) {
  const problem = problemOf(error);
  return [
    heading('Error', problem.title ?? 'This cannot be shown', []),
    el('p', { class: 'notice failed', role: 'alert' }, problemText(problem)),
    button('Try again', showView),
  ];
}

/** @param {AbortSignal} left */
async function viewOfAddress(left) {
  const api = /** @type {OpenApi} */ (openApi ??= await get('v1/openapi.json'));
  const [, kind, id, step] = /^#\/(datasets|jobs)\/(\w+)(?:\/(\w+))?$/.exec(location.hash) ?? [];
  if (kind === 'datasets') return step ? appendView(api, id, left) : datasetView(api, id);
  if (kind === 'jobs')
    return step ? followingView(api, id, step) : jobView(api, id, left, showView);
  return uploadView(api, left);
}

async function showView() {
  leaving.abort();
  const { signal } = (leaving = new AbortController()),
    main = byId('main');
  main.setAttribute('aria-busy', 'true');
  const view = await viewOfAddress(signal).catch(failureView);
  if (signal.aborted) return;
  refreshHistory();
  fill(main, view);
  main.removeAttribute('aria-busy');
  const title = main.querySelector('h1');
  document.title = `${title?.textContent} · bcore`;
  title?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener('hashchange', showView);
document.addEventListener('visibilitychange', refreshHistory);
showView();
attendToPlans();
