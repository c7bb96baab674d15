// The first view: a table goes in, as a dataset or as more rows of one.
import { button, disclosure, el, fill, heading } from '../common/dom.js';
import { count, counted } from '../common/format.js';
import { checkAccess, get, upload } from './api.js';
import { plainControl } from './controls.js';
import { draftOf, field, fieldGrid, form, writeDraft } from './form.js';
import { Refusal, problemOf } from './refusal.js';
import { labelOf, proposedReadings } from './wording.js';

/**
 * A file, how to read it, and the view that takes it.
 * @typedef {{address: string, draft: Draft}} Reading
 */

/** @type {Record<string, string>} */
const MEDIA_TYPES = { csv: 'text/csv', json: 'application/json', npy: 'application/x-npy' };
/**
 * By dataset. A browser lets go of a file when the page reloads.
 * @type {Map<string, Reading>}
 */
const pastReadings = new Map();
/**
 * What the next upload view starts with. It sends the file at once, unless it is to `ask`.
 * @type {{draft: Draft, ask?: string} | undefined}
 */
let nextReading;

/** @param {OpenApi} api */
function uploadParameters(api) {
  return (api.paths['/v1/datasets'].post?.parameters ?? []).filter((p) => p.in === 'query');
}

/** @param {OpenApi} api */
export function canAppend(api) {
  return uploadParameters(api).some(({ name }) => name === 'extends');
}

/** @param {OpenApi} api */
function readingOptions(api) {
  const own = /** @type {Parameter[]} */ ([
    {
      name: 'format',
      schema: { enum: Object.keys(MEDIA_TYPES) },
      description: 'By default, as the file’s name says.',
    },
    {
      name: 'charset',
      schema: { type: 'string', default: 'utf-8' },
      description: 'Such as `windows-1252`.',
    },
  ]);
  return [...uploadParameters(api).filter(({ name }) => name !== 'extends'), ...own].map(
    ({ name, schema, description }) =>
      field(`/${name}`, plainControl(schema), {
        hint: name === 'name' ? 'A label for the dataset.' : description,
      }),
  );
}

/** @param {Draft} draft */
function mediaTypeOf({ file, format, charset }) {
  const named = /\.(json|npy)(\.gz)?$/i.exec(file.name)?.[1].toLowerCase();
  const type = MEDIA_TYPES[format ?? named ?? 'csv'];
  return charset ? `${type}; charset=${encodeURIComponent(charset)}` : type;
}

/**
 * A button for each way to read the file that a message proposes.
 * @param {string} message
 * @param {Draft} draft how it was read
 * @param {(next: NonNullable<typeof nextReading>) => void} take
 */
function readingButtons(message, draft, take) {
  return proposedReadings(message)
    .filter(({ option, value }) => value === undefined || value !== String(draft[option]))
    .map(({ option, value }) =>
      value === undefined
        ? button(`Set “${labelOf(option)}”`, () => take({ draft, ask: option }))
        : button(`Read again with “${labelOf(option)}: ${value}”`, () =>
            take({ draft: { ...draft, [option]: value } }),
          ),
    );
}

/**
 * The buttons for a dataset's warning. They make another dataset.
 * @param {string} id
 * @param {string} warning
 */
export function rereadingButtons(id, warning) {
  const { address = '#/', draft = {} } = pastReadings.get(id) ?? {};
  return readingButtons(warning, draft, (next) => {
    nextReading = next;
    location.hash = address;
  });
}

/** @param {File} file */
function fileListOf(file) {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  return transfer.files;
}

/**
 * @param {OpenApi} api
 * @param {AbortSignal} left
 * @param {Dataset} [base] the dataset that gets the rows
 */
async function uploadForm(api, left, base) {
  const { max_upload } = await get('v1/health'),
    address = location.hash || '#/';
  const picker = el('input', { type: 'file' }),
    status = el('div', { class: 'controls' });
  const write = (/** @type {File} */ chosen) => {
    picker.files = fileListOf(chosen);
  };
  const file = field(
    '/file',
    { element: picker, read: () => picker.files?.[0], write, save() {}, restore() {} },
    {
      label: 'Drop a table here, or choose one',
      hint: 'CSV with a header line, JSON or .npy. Any of them may be gzipped.',
    },
  );
  const options = readingOptions(api),
    fields = [file, ...options];
  const reading = disclosure('How to read the file', fieldGrid(options));
  let stop = new AbortController();

  /** @param {Draft} draft */
  async function transfer(draft) {
    if (!draft.file) throw new Refusal({ detail: 'Choose a file first.' });
    if (draft.file.size > max_upload) {
      throw new Refusal({
        detail:
          `The file is larger than the limit of ${count(max_upload)} bytes. Send less, or raise ` +
          'bcored’s --max-upload.',
      });
    }
    const bar = el('progress', { 'aria-label': 'Upload' });
    const { signal } = (stop = new AbortController());
    fill(
      status,
      bar,
      button('Cancel', () => stop.abort()),
    );
    /** @type {Record<string, string>} */
    const query = { name: (base ?? draft.file).name, ...(base && { extends: base.id }), ...draft };
    for (const name of ['file', 'format', 'charset']) delete query[name];
    const progress = (/** @type {number} */ fraction) =>
      fraction < 1 ? bar.setAttribute('value', String(fraction)) : bar.removeAttribute('value');
    return upload(draft.file, query, mediaTypeOf(draft), progress, signal);
  }

  /** @param {NonNullable<typeof nextReading>} next */
  function take({ draft, ask }) {
    writeDraft(fields, draft);
    reading.open = true;
    if (ask) options.find(({ pointer }) => pointer === `/${ask}`)?.element.focus();
    else element.requestSubmit();
  }

  /** @returns {Promise<void>} */
  async function submit() {
    const draft = draftOf(fields);
    try {
      const { id } = await transfer(draft);
      if (file.read() !== draft.file) return submit();
      pastReadings.set(id, { address, draft });
      if (!left.aborted) location.hash = `#/datasets/${id}`;
    } catch (error) {
      if (file.read() !== draft.file) return submit();
      const problem = problemOf(error);
      fill(status, readingButtons(problem.detail, draft, take));
      throw new Refusal({ ...problem, pointer: '/file' });
    }
  }

  /** A file that is chosen during an upload takes its place, in submit. */
  function start() {
    stop.abort();
    element.requestSubmit();
  }

  const element = form(fields, [file.box, status, reading], 'Upload', submit);
  file.box.classList.add('drop');
  picker.addEventListener('change', start);
  addEventListener('dragover', (event) => event.preventDefault(), { signal: left });
  addEventListener(
    'drop',
    (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      write(event.dataTransfer.files[0]);
      start();
    },
    { signal: left },
  );
  const next = nextReading;
  nextReading = undefined;
  if (next) setTimeout(() => take(next)); // once the form is in the page
  return element;
}

/**
 * @param {OpenApi} api
 * @param {AbortSignal} left
 * @returns {Promise<Content>}
 */
export async function uploadView(api, left) {
  await checkAccess();
  return [
    heading('Bayesian coresets', 'A few rows that stand for all', []),
    el(
      'p',
      { class: 'lead' },
      'Upload a table, and bcore finds a few weighted rows whose posterior ' +
        'matches that of the whole table, then shows how closely. It also samples posteriors, ' +
        'finds clusters and predicts.',
    ),
    await uploadForm(api, left),
  ];
}

/**
 * @param {OpenApi} api
 * @param {string} id
 * @param {AbortSignal} left
 * @returns {Promise<Content>}
 */
export async function appendView(api, id, left) {
  /** @type {Dataset} */
  const base = await get(`v1/datasets/${id}`);
  return [
    heading('Dataset', 'Append rows', [
      ['To ', el('a', { href: `#/datasets/${id}` }, base.name)],
      counted(base.rows, 'row'),
    ]),
    el(
      'p',
      { class: 'lead' },
      'This makes another dataset, with these rows after the earlier ones. Columns are matched ' +
        'by name. The earlier dataset does not change.',
    ),
    await uploadForm(api, left, base),
  ];
}
