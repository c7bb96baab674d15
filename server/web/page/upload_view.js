// The first view: a table goes in.
import { button, disclosure, el, fill, heading } from '../common/dom.js';
import { count } from '../common/format.js';
import { Refusal, get, problemOf, upload } from './api.js';
import { controlOf, draftOf, field, fieldGrid, form } from './form.js';

/**
 * The headers that say what a file is, by its name.
 * @param {string} name
 * @param {string} [charset]
 */
function contentHeaders(name, charset) {
  const stem = name.replace(/\.gz$/i, '');
  let type = 'text/csv';
  if (/\.json$/i.test(stem)) type = 'application/json';
  if (/\.npy$/i.test(stem)) type = 'application/x-npy';
  return {
    'Content-Type': charset ? `${type}; charset=${encodeURIComponent(charset)}` : type,
    ...(stem !== name && { 'Content-Encoding': 'gzip' }),
  };
}

/** @param {OpenApi} api */
function readingOptions(api) {
  const parameters = (api.paths['/v1/datasets'].post?.parameters ?? []).filter(
    (p) => p.in === 'query',
  );
  /** @type {Record<string, Parameters<field>[2]>} */
  const looks = { name: { hint: 'By default, the file’s.' }, na: { label: 'Missing values' } };
  return [
    ...parameters.map(({ name, schema, description }) =>
      field(`/${name}`, controlOf(schema), { hint: description, ...looks[name] }),
    ),
    field('/charset', controlOf({ type: 'string', default: 'utf-8' }), {
      hint: 'Such as `windows-1252`.',
    }),
  ];
}

/**
 * @param {OpenApi} api
 * @param {AbortSignal} left
 * @returns {Promise<Content>}
 */
export async function uploadView(api, left) {
  const { max_upload } = await get('v1/health');
  const picker = el('input', { type: 'file' }),
    status = el('div', { class: 'controls' });
  const file = field(
    '/file',
    { element: picker, read: () => picker.files?.[0], write() {} },
    {
      label: 'Drop a table here, or choose one',
      hint: 'CSV with a header line, JSON or .npy. Any of them may be gzipped.',
    },
  );
  const options = readingOptions(api),
    fields = [file, ...options];
  const reading = disclosure('How to read the file', fieldGrid(options));

  /** @param {Draft} draft */
  async function transfer({ file: chosen, charset, ...query }) {
    if (!chosen) throw new Refusal({ detail: 'Choose a file first.' });
    if (chosen.size > max_upload) {
      throw new Refusal({
        detail:
          `The file is larger than the limit of ${count(max_upload)} bytes. Send less, or raise ` +
          'bcored’s --max-upload.',
      });
    }
    const bar = el('progress', { 'aria-label': 'Upload' }),
      stop = new AbortController();
    fill(
      status,
      bar,
      button('Cancel', () => stop.abort()),
    );
    return upload(
      chosen,
      { name: chosen.name, ...query },
      contentHeaders(chosen.name, charset),
      (fraction) =>
        fraction < 1 ? bar.setAttribute('value', String(fraction)) : bar.removeAttribute('value'),
      stop.signal,
    );
  }

  const element = form(fields, [file.box, status, reading], 'Upload', async () => {
    const dataset = await transfer(draftOf(fields))
      .catch((error) => {
        const problem = problemOf(error);
        if (/\w=|charset/.test(problem.detail)) reading.open = true; // it names an option to set
        throw new Refusal({ ...problem, pointer: '/file' });
      })
      .finally(() => fill(status));
    if (!left.aborted) location.hash = `#/datasets/${dataset.id}`;
  });

  file.box.classList.add('drop');
  picker.addEventListener('change', () => element.requestSubmit());
  addEventListener('dragover', (event) => event.preventDefault(), { signal: left });
  addEventListener(
    'drop',
    (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      picker.files = event.dataTransfer.files;
      element.requestSubmit();
    },
    { signal: left },
  );

  return [
    heading('Bayesian coresets', 'A few rows that stand for all', []),
    el(
      'p',
      { class: 'lead' },
      'Upload a table, and bcore finds a few weighted rows whose posterior ' +
        'matches that of the whole table, then shows how closely. It also samples posteriors, ' +
        'finds clusters and predicts.',
    ),
    element,
  ];
}
