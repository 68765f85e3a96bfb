// The list of runs. Its filters are in the address, so that a view can be shared.

import { runLink } from './api.js';
import { fill, h } from './dom.js';
import { chips, counted, duration, moment } from './format.js';
import { LiveTable, queryOf, statusFilter } from './live-table.js';
import { runBadges } from './states.js';

/** @typedef {import('./types.js').Run} Run */

/** @param {HTMLElement} main */
export function showRunList(main) {
  const given = new URLSearchParams(location.search);
  const status = statusFilter(['waiting', 'queued', 'running', 'succeeded', 'failed', 'canceled']);
  status.value = given.get('status') ?? '';
  const template = h('input', { name: 'template', type: 'search', placeholder: 'Template', 'aria-label': 'Template', value: given.get('template') ?? '' });
  const labels = h('input', {
    name: 'label', type: 'search', placeholder: 'Labels: env=prod, team=web', 'aria-label': 'Labels, as key=value with commas between',
    pattern: '[^=,]+=.*', title: 'key=value, with commas between', value: given.getAll('label').join(', '),
  });

  function chosen() {
    const query = queryOf({ status: status.value, template: template.value.trim() });
    for (const label of labels.value.split(/,(?=[^=,]+=)/)) if (label.trim()) query.append('label', label.trim());
    return query;
  }
  let applied = chosen();

  const table = new LiveTable({
    name: 'Runs', path: 'runs', query: () => new URLSearchParams(applied), empty: 'No runs to show. New ones appear here as they are submitted.',
    columns: {
      Run: (/** @type {Run} */ run) => h('a', { class: 'run-link', href: runLink(run.id) }, run.template && h('strong', {}, run.template), h('code', {}, run.id)),
      Status: runBadges,
      Labels: (run) => [run.check && h('span', { class: 'chip' }, 'check mode'), ...chips(run.labels)],
      Hosts: hostSummary,
      By: (run) => run.launched_by_name ?? run.launched_by,
      Submitted: (run) => moment(run.created_at),
      Took: (run) => run.started_at && run.ended_at && duration(Date.parse(run.ended_at) - Date.parse(run.started_at)),
    },
  });

  function apply(/** @type {Event} */ event) {
    event.preventDefault();
    if (!labels.reportValidity()) return;
    applied = chosen();
    history.replaceState(null, '', applied.size > 0 ? `?${applied}` : location.pathname);
    table.restart();
  }

  document.title = 'Runs · playhook';
  fill(main, h('h1', {}, 'Runs'),
    h('form', { class: 'toolbar', role: 'search', submit: apply, change: apply }, status, template, labels, h('button', {}, 'Filter')),
    table.element);
}

/** @param {Run} run */
function hostSummary(run) {
  const total = Object.keys(run.stats).length;
  const failed = run.failed_hosts?.length ?? 0;
  if (failed > 0 && run.status === 'failed') return h('span', { class: 'bad' }, `${failed} of ${Math.max(total, failed)} failed`);
  return total > 0 && counted(total, 'host');
}
