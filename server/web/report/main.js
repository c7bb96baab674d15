// report.html: the daemon puts the job, its result and its plots in the file itself.
import { byId, fill } from '../common/dom.js';
import { JOB_TITLES } from '../common/format.js';
import { resultDocument } from '../results/result.js';

/** @type {{job: Job, result: Result, plots: Plots}} */
const reported = JSON.parse(byId('report-data').textContent ?? '');
document.title = [JOB_TITLES[reported.job.type], reported.plots.dataset_name, 'bcore']
  .filter(Boolean)
  .join(' · ');
fill(byId('main'), resultDocument(reported));
