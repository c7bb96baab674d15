// A dataset: how it was read, and the jobs that can run on it.
import { el, fill, heading, section, warningList } from '../common/dom.js';
import { count, counted, digits, moment } from '../common/format.js';
import { paged, table } from '../common/tables.js';
import { JOB_TYPES } from '../results/job_types.js';
import { get, send } from './api.js';
import { actionButton } from './form.js';
import { jobForm } from './job_form.js';
import { memoryOf } from './memory.js';
import { jobChoices } from './sources.js';
import { canAppend, rereadingButtons } from './upload_view.js';
import { reworded } from './wording.js';

const LEVELS_SHOWN = 6;

/** @param {Column} column */
function valuesText({ type, levels, level_count, range }) {
  if (range) return `${digits(range.min, 6)} to ${digits(range.max, 6)}`;
  if (!levels) return type === 'number' ? '' : 'too many to keep';
  const others = (level_count ?? 0) - Math.min(levels.length, LEVELS_SHOWN);
  return (
    levels.slice(0, LEVELS_SHOWN).join(', ') + (others > 0 ? `, and ${count(others)} more` : '')
  );
}

/**
 * @param {'datasets' | 'jobs'} kind
 * @param {string} id
 * @param {string} question
 */
export function deleteButton(kind, id, question) {
  return actionButton('Delete', async () => {
    if (!confirm(question)) return;
    await send('DELETE', `v1/${kind}/${id}`);
    location.hash = '#/';
  });
}

/**
 * @param {OpenApi} api
 * @param {Dataset} dataset
 * @param {[string, string][]} fits
 */
function jobChooser(api, { id, columns }, fits) {
  const holder = el('div'),
    memory = memoryOf(`#/datasets/${id}`);
  const offered = Object.entries(JOB_TYPES).filter(([, { purpose }]) => purpose);
  const show = (/** @type {string} */ type) =>
    fill(
      holder,
      type === 'predict' && !fits.length
        ? el('p', {}, 'There is nothing to predict from yet. Run a posterior or a mixture first.')
        : jobForm(api, { type, dataset: id }, { memory, columns, choices: { fit: fits } }),
    );
  const choose = (/** @type {string} */ type) => {
    memory.keep({ type });
    show(type);
  };
  const first = memory.recall().type ?? offered[0][0];
  show(first);
  return [
    el(
      'div',
      { class: 'kinds', role: 'radiogroup', 'aria-label': 'Kind of job' },
      offered.map(([type, { title, purpose }]) =>
        el(
          'label',
          {},
          el('input', {
            type: 'radio',
            name: 'kind',
            value: type,
            checked: type === first,
            change: () => choose(type),
          }),
          el('b', {}, title),
          el('span', { class: 'note' }, purpose),
        ),
      ),
    ),
    holder,
  ];
}

/**
 * @param {OpenApi} api
 * @param {string} id
 * @returns {Promise<Content>}
 */
export async function datasetView(api, id) {
  /** @type {[Dataset, [string, string][]]} */
  const [dataset, fits] = await Promise.all([
    get(`v1/datasets/${id}`),
    jobChoices(JOB_TYPES.predict.follows?.types ?? []),
  ]);
  const { name, rows, columns } = dataset;
  return [
    heading('Dataset', name, [
      counted(rows, 'row'),
      counted(columns.length, 'column'),
      el('code', {}, id),
      moment(dataset.created_at),
    ]),
    canAppend(api) &&
      el(
        'div',
        { class: 'actions' },
        el('a', { class: 'button', href: `#/datasets/${id}/append` }, 'Append rows'),
      ),
    warningList(
      dataset.warnings.map((warning) => [
        reworded(warning),
        el('div', { class: 'controls' }, rereadingButtons(id, warning)),
      ]),
    ),
    paged('Columns', columns, 20, (page) =>
      table(
        'Columns',
        ['Column', 'Type', 'Values', 'Missing'],
        page.map((column) => [column.name, column.type, valuesText(column), count(column.missing)]),
        3,
      ),
    ),
    section('Run a job', '', jobChooser(api, dataset, fits)),
    section(
      'Delete the dataset',
      'Its finished jobs stay, with their files.',
      el(
        'div',
        { class: 'controls' },
        deleteButton('datasets', id, `Delete the dataset “${name}”?`),
      ),
    ),
  ];
}
