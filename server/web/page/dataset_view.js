// A dataset: how it was read, and the jobs that can run on it.
import { el, fill, heading, paged, section, table, warningList } from '../common/dom.js';
import { JOB_TITLES, count, counted, moment } from '../common/format.js';
import { get, send } from './api.js';
import { actionButton } from './form.js';
import { jobName } from './history.js';
import { jobForm } from './job_form.js';

const JOB_PURPOSES = {
  coreset: 'Find a few weighted rows with the table’s posterior.',
  posterior: 'Sample a model with every row. For a large table, start with a coreset.',
  dpmm: 'Find clusters, without saying how many.',
  predict: 'Score these rows with an earlier fit.',
};
const LEVELS_SHOWN = 6;

/** @param {Column} column */
function levelText({ type, levels, level_count }) {
  if (!levels) return type === 'number' ? '' : 'too many to keep';
  const others = (level_count ?? 0) - Math.min(levels.length, LEVELS_SHOWN);
  return (
    levels.slice(0, LEVELS_SHOWN).join(', ') + (others > 0 ? `, and ${count(others)} more` : '')
  );
}

/**
 * The jobs to predict from, as a menu's options.
 * @returns {Promise<[string, string][]>}
 */
export async function finishedFits() {
  /** @type {{items: Job[]}} */
  const { items } = await get('v1/jobs?state=succeeded&limit=1000');
  return items
    .filter(({ type }) => type === 'posterior' || type === 'dpmm')
    .map((job) => [job.id, `${jobName(job)}: ${job.id}, ${moment(job.created_at)}`]);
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
  const holder = el('div');
  /**
   * A form keeps what was typed while another is in sight.
   * @type {Record<string, Content>}
   */
  const forms = {};
  const choose = (/** @type {string} */ type) =>
    fill(
      holder,
      (forms[type] ??=
        type === 'predict' && !fits.length
          ? el('p', {}, 'There is nothing to predict from yet. Run a posterior or a mixture first.')
          : jobForm(api, { type, dataset: id }, { columns, fits })),
    );
  choose('coreset');
  return [
    el(
      'div',
      { class: 'kinds', role: 'radiogroup', 'aria-label': 'Kind of job' },
      Object.entries(JOB_PURPOSES).map(([type, purpose]) =>
        el(
          'label',
          {},
          el('input', {
            type: 'radio',
            name: 'kind',
            value: type,
            checked: type === 'coreset',
            change: () => choose(type),
          }),
          el('b', {}, JOB_TITLES[/** @type {Job['type']} */ (type)]),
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
  const [dataset, fits] = await Promise.all([get(`v1/datasets/${id}`), finishedFits()]);
  const { name, rows, columns } = dataset;
  return [
    heading('Dataset', name, [
      counted(rows, 'row'),
      counted(columns.length, 'column'),
      el('code', {}, id),
      moment(dataset.created_at),
    ]),
    warningList(dataset.warnings),
    paged('Columns', columns, 20, (page) =>
      table(
        'Columns',
        ['Column', 'Type', 'Levels', 'Missing'],
        page.map((column) => [column.name, column.type, levelText(column), count(column.missing)]),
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
