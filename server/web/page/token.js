// The daemon's token, which lasts as long as the browser's tab. It is asked for in a dialog, so
// that the view behind keeps what was typed.
import { el } from '../common/dom.js';
import { inputControl } from './controls.js';
import { field, form } from './form.js';
import { Refusal } from './refusal.js';

const TOKEN_KEY = 'bcore-token';
/** @type {Promise<void> | undefined} */
let askingForToken;

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @returns {Record<string, string>} */
export function authorization() {
  return hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` } : {};
}

/** @param {() => Promise<boolean>} isAccepted */
function tokenDialog(isAccepted) {
  const token = field(
    '/token',
    inputControl(el('input', { type: 'password', autocomplete: 'current-password' })),
    { hint: 'The text of bcored’s `--token-file`. It is kept until you close this tab.' },
  );
  const refusal = (/** @type {string} */ detail) => new Refusal({ pointer: '/token', detail });
  const dialog = el(
    'dialog',
    { 'aria-labelledby': 'token-title' },
    el('h2', { id: 'token-title' }, `This daemon needs ${hasToken() ? 'another' : 'its'} token`),
    form([token], token.box, 'Continue', async () => {
      if (!/^[ -~]+$/.test(token.read() ?? '')) {
        throw refusal('Enter the token, which is plain ASCII text.');
      }
      sessionStorage.setItem(TOKEN_KEY, token.read());
      if (!(await isAccepted())) throw refusal('The token is wrong.');
      dialog.close('accepted');
    }),
  );
  return dialog;
}

/**
 * All requests that wait for the token share one dialog.
 * @param {() => Promise<boolean>} isAccepted tries the kept token
 * @returns {Promise<void>}
 */
export function askForToken(isAccepted) {
  return (askingForToken ??= new Promise((resolve, reject) => {
    const dialog = tokenDialog(isAccepted);
    dialog.addEventListener('close', () => {
      askingForToken = undefined;
      dialog.remove();
      if (dialog.returnValue === 'accepted') resolve();
      else reject(new Refusal({ status: 401, detail: 'The daemon needs its token for this.' }));
    });
    document.body.append(dialog);
    dialog.showModal();
  }));
}
