// The daemon's public API. Paths are relative, so that a proxy may serve it under a prefix.
import { Refusal, problemOf } from './refusal.js';
import { askForToken, authorization } from './token.js';

/** Any route but the open ones tells whether the token will do. */
const GUARDED_PATH = 'v1/jobs?limit=1';

/**
 * A proxy's error is not a problem document.
 * @param {number} status
 * @param {string} body
 */
function refusalOf(status, body) {
  try {
    return new Refusal({ status, detail: `The reply had status ${status}.`, ...JSON.parse(body) });
  } catch {
    return new Refusal({ status, detail: `The reply had status ${status}.` });
  }
}

function unreachable() {
  return new Refusal({ detail: 'The daemon does not answer. Check that bcored is running.' });
}

/**
 * It never asks for the token.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {Record<string, string>} [more] headers
 */
export async function sendOnce(method, path, body, more) {
  const headers = {
    ...authorization(),
    ...more,
    ...(body && { 'Content-Type': 'application/json' }),
  };
  const reply = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  if (!reply.ok) throw refusalOf(reply.status, await reply.text());
  return reply;
}

/**
 * For `catch`: null for a refusal with this status.
 * @param {number} status
 */
function nullOn(status) {
  return (/** @type {unknown} */ error) => {
    if (problemOf(error).status === status) return null;
    throw error;
  };
}

/**
 * If the token is missing or has changed, this asks for it and goes on.
 * @type {typeof sendOnce}
 */
export async function send(method, path, body, more) {
  const reply = await sendOnce(method, path, body, more).catch(nullOn(401));
  if (reply) return reply;
  await askForToken(async () => Boolean(await sendOnce('GET', GUARDED_PATH).catch(nullOn(401))));
  return sendOnce(method, path, body, more);
}

export function checkAccess() {
  return send('GET', GUARDED_PATH);
}

/** @param {string} path */
export async function get(path) {
  return (await send('GET', path)).json();
}

/**
 * Null if it was deleted.
 * @param {'datasets' | 'jobs'} kind
 * @param {string} id
 */
export function lookUp(kind, id) {
  return get(`v1/${kind}/${id}`).catch(nullOn(404));
}

/**
 * By XMLHttpRequest, because fetch tells nothing of an upload's progress.
 * @param {File} file
 * @param {Record<string, string>} query
 * @param {string} mediaType
 * @param {(fraction: number) => void} progress
 * @param {AbortSignal} signal
 * @returns {Promise<Dataset>}
 */
export async function upload(file, query, mediaType, progress, signal) {
  await checkAccess(); // a refusal in mid-upload looks like a broken connection
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `v1/datasets?${new URLSearchParams(query)}`);
    for (const [name, value] of Object.entries({ ...authorization(), 'Content-Type': mediaType })) {
      request.setRequestHeader(name, value);
    }
    request.upload.onprogress = (event) => progress(event.loaded / (event.total || 1));
    request.onload = () =>
      request.status === 201
        ? resolve(JSON.parse(request.responseText))
        : reject(refusalOf(request.status, request.responseText));
    request.onerror = () =>
      reject(
        new Refusal({
          detail:
            'The upload broke off. If the file has changed, choose it again. Otherwise, check ' +
            'that bcored is running.',
        }),
      );
    request.onabort = () => reject(new Refusal({ detail: 'The upload was cancelled.' }));
    signal.addEventListener('abort', () => request.abort());
    request.send(file);
    if (signal.aborted) request.abort();
  });
}

/** @param {Job} job */
export function isActive(job) {
  return job.state === 'queued' || job.state === 'running';
}
