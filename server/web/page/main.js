// The page at /. The address after # says which view is shown.
import { button, byId, el, fill, heading } from '../common/dom.js';
import { Refusal, get, keepToken, problemOf } from './api.js';
import { datasetView } from './dataset_view.js';
import { field, form } from './form.js';
import { refreshHistory } from './history.js';
import { followingView, jobView } from './job_view.js';
import { uploadView } from './upload_view.js';

/** @type {OpenApi | undefined} */
let openApi;
let leaving = new AbortController();

/** Any route but the open ones tells whether the token will do. */
function tryToken() {
  return get('v1/jobs?limit=1');
}

function tokenView() {
  const input = el('input', { type: 'password', autocomplete: 'current-password' });
  const token = field(
    '/token',
    { element: input, read: () => input.value.trim(), write() {} },
    { hint: 'The text of bcored’s `--token-file`. It is kept until you close this tab.' },
  );
  return [
    heading('Access', 'This daemon needs its token', []),
    form([token], token.box, 'Continue', async () => {
      if (!/^[ -~]+$/.test(token.read())) {
        throw new Refusal({
          pointer: '/token',
          detail: 'Enter the token, which is plain ASCII text.',
        });
      }
      keepToken(token.read());
      await tryToken().catch((error) => {
        throw new Refusal({ ...problemOf(error), pointer: '/token' });
      });
      await showView();
    }),
  ];
}

/** @param {unknown} error */
function failureView(error) {
  const { status, title, detail } = problemOf(error);
  if (status === 401) return tokenView();
  return [
    heading('Error', title ?? 'This cannot be shown', []),
    el('p', { class: 'notice failed', role: 'alert' }, detail),
    button('Try again', showView),
  ];
}

/** @param {AbortSignal} left */
async function viewOfAddress(left) {
  const api = /** @type {OpenApi} */ (openApi ??= await get('v1/openapi.json'));
  const [, kind, id, step] =
    /^#\/(datasets|jobs)\/(\w+)(?:\/(again|posterior|check))?$/.exec(location.hash) ?? [];
  if (kind === 'datasets') return datasetView(api, id);
  if (kind === 'jobs') return step ? followingView(api, id, step) : jobView(id, left, showView);
  await tryToken();
  return uploadView(api, left);
}

async function showView() {
  leaving.abort();
  const { signal } = (leaving = new AbortController()),
    main = byId('main');
  main.setAttribute('aria-busy', 'true');
  refreshHistory();
  const view = await viewOfAddress(signal).catch(failureView);
  if (signal.aborted) return;
  fill(main, view);
  main.removeAttribute('aria-busy');
  const title = main.querySelector('h1');
  document.title = `${title?.textContent} · bcore`;
  title?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener('hashchange', showView);
showView();
