// The tab with a run's async jobs, and the dialog with one job's output.

import { actionButton, toast } from './action.js';
import { post } from './api.js';
import { h } from './dom.js';
import { moment } from './format.js';
import { LiveTable, queryOf, statusFilter } from './live-table.js';
import { Log } from './log.js';
import { missingScope } from './session.js';
import { badge } from './states.js';

/** @typedef {import('./types.js').Job} Job */

/** @type {Record<string, string | undefined>} */
const reasons = { timeout: 'Timed out', canceled: 'Canceled', lost: 'Lost' };

/** @param {{id: string}} job */
const jobPath = (job) => `jobs/${encodeURIComponent(job.id)}`;

/** @param {Pick<Job, 'id' | 'host' | 'task'>} job */
export function showJobOutput(job) {
  const stream = new AbortController();
  const dialog = h('dialog', { class: 'wide', 'aria-labelledby': 'job-title', close: () => { stream.abort(); dialog.remove(); } },
    h('header', {}, h('h2', { id: 'job-title' }, `${job.task} on ${job.host}`), h('button', { click: () => dialog.close() }, 'Close')),
    new Log(`${jobPath(job)}/output`, {}, stream.signal).element);
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {string} runID @param {import('./types.js').Identity} who @param {AbortSignal} signal */
export function jobsTab(runID, who, signal) {
  const status = statusFilter(['running', 'ok', 'failed']);
  const cancelButton = (/** @type {Job} */ job) => actionButton({
    label: 'Cancel job', tone: 'danger', question: `Cancel the job on ${job.host}?`, obstacle: missingScope(who, 'run', 'launch'),
    effect: `"${job.task}" and all that it started are killed, and the job is reported as failed.`,
    async perform() {
      await post(`${jobPath(job)}/cancel`);
      toast('The job is being canceled.');
      table.refresh();
    },
  });
  /** @type {LiveTable<Job>} */
  const table = new LiveTable({
    name: 'Jobs', path: 'jobs', query: () => queryOf({ run_id: runID, status: status.value }), signal,
    empty: 'No jobs to show. A task with async starts one on each host.',
    columns: {
      Task: (job) => [h('strong', {}, job.task), ' ', job.detached && h('span', { class: 'chip' }, 'detached')],
      Host: (job) => job.host,
      Status: (job) => badge(job.status, reasons[job.reason ?? '']),
      'Last contact': (job) => moment(job.last_contact),
      Deadline: (job) => moment(job.deadline),
      Ended: (job) => moment(job.ended_at),
      Actions: (job) => h('div', { class: 'buttons' },
        h('button', { click: () => showJobOutput(job) }, 'Show output'), job.status === 'running' && cancelButton(job)),
    },
  });
  status.addEventListener('change', () => table.restart());
  return h('div', {}, h('div', { class: 'toolbar' }, status), table.element);
}
