// report.html: the daemon puts the job, its result, its plots and its sources in the file itself.
import { byId, fill } from '../common/dom.js';
import { jobType } from '../results/job_types.js';
import { resultDocument } from '../results/result.js';

/** @type {Finished} */
const reported = JSON.parse(byId('report-data').textContent ?? '');
document.title = [jobType(reported.job.type).title, reported.plots.dataset_name, 'bcore']
  .filter(Boolean)
  .join(' · ');
fill(
  byId('main'),
  resultDocument(reported, { link: (_kind, _id, name) => name, reworded: (text) => text }),
);
