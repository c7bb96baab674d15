// The daemon's public API. Paths are relative, so that a proxy may serve it under a prefix.

const TOKEN_KEY = 'bcore-token';

export class Refusal extends Error {
  /** @param {Partial<Problem> & {detail: string}} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * What to tell of anything that was thrown.
 * @param {unknown} error
 */
export function problemOf(error) {
  return error instanceof Refusal ? error.problem : { detail: String(error) };
}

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
 * The token lasts as long as the browser's tab.
 * @param {string} token
 */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @returns {Record<string, string>} */
function authorization() {
  return hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` } : {};
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function send(method, path, body) {
  const headers = { ...authorization(), ...(body && { 'Content-Type': 'application/json' }) };
  const reply = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  if (!reply.ok) throw refusalOf(reply.status, await reply.text());
  return reply;
}

/** @param {string} path */
export async function get(path) {
  return (await send('GET', path)).json();
}

/**
 * By XMLHttpRequest, because fetch tells nothing of an upload's progress.
 * @param {File} file
 * @param {Record<string, string>} query
 * @param {Record<string, string>} headers
 * @param {(fraction: number) => void} progress
 * @param {AbortSignal} signal
 * @returns {Promise<Dataset>}
 */
export function upload(file, query, headers, progress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `v1/datasets?${new URLSearchParams(query)}`);
    for (const [name, value] of Object.entries({ ...authorization(), ...headers })) {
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
  });
}

/** @param {Job} job */
export function isActive(job) {
  return job.state === 'queued' || job.state === 'running';
}
