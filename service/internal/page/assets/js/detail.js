// The panel beside the grid: one task on one host. Results are fetched when they are opened.

import { call, messageOf, runPath } from './api.js';
import { fill, h, keyed } from './dom.js';
import { counted, duration, facts } from './format.js';
import { showJobOutput } from './jobs.js';
import { resultSections } from './result.js';
import { badge, isFailure } from './states.js';

/** @typedef {import('./progress.js').Cell} Cell */
/** @typedef {{label: string, state: string, seq?: number, jobID?: string}} Part An item of a loop, or a job. */

const partsAtOnce = 100;

/** @param {string} runID @param {number} seq */
function resultOf(runID, seq) {
  const element = h('div', { class: 'result' }, h('p', { class: 'muted' }, 'Loading…'));
  call(`${runPath(runID)}/events?after=${seq - 1}&limit=1`)
    .then(({ items: [{ data }] }) => fill(element,
      data.delegate_to && h('p', { class: 'note' }, `Delegated to ${data.delegate_to}.`), resultSections(data.result ?? {}, !!data.verbose)))
    .catch((error) => fill(element, h('p', { class: 'alert', role: 'alert' }, messageOf(error))));
  return element;
}

/** @param {string} runID @param {Cell} cell @param {Part} part */
function partView(runID, cell, { label, state, seq, jobID }) {
  const content = h('div');
  const open = () => content.hasChildNodes() || fill(content,
    jobID && h('button', { click: () => showJobOutput({ id: jobID, host: cell.host, task: cell.task.name }) }, 'Show output'),
    seq !== undefined && resultOf(runID, seq));
  return h('details', { class: 'part', open: jobID !== undefined && cell.jobs?.size === 1, toggle: open },
    h('summary', {}, badge(state), h('code', {}, label)), content);
}

/** Jobs, then the items that failed, then the others. @param {Cell} cell @returns {Part[]} */
function partsOf({ jobs, items = [] }) {
  return [
    ...[...jobs ?? []].map(([jobID, { state, seq }]) => ({ label: jobID, state, seq, jobID })),
    ...items.filter((item) => isFailure(item.state)), ...items.filter((item) => !isFailure(item.state)),
  ];
}

/** @param {string} runID @param {Cell} cell @param {() => void} close */
export function cellDetail(runID, cell, close) {
  const [summary, parts, result] = [h('div'), h('div'), h('div')];
  const showParts = keyed(parts, JSON.stringify, (/** @type {Part} */ part) => partView(runID, cell, part));
  const showResult = keyed(result, String, (/** @type {number} */ seq) => resultOf(runID, seq));
  let [limit, version] = [partsAtOnce, 0];
  const more = h('button', { click: () => { limit += partsAtOnce; draw(); } });
  const element = h('aside', { class: 'card detail', tabindex: -1, 'aria-label': `${cell.task.name} on ${cell.host}` },
    h('header', {}, h('h2', {}, cell.task.name), h('button', { click: close }, 'Close')), summary, parts, more, result);

  function draw() {
    version = cell.version;
    fill(summary, facts({
      State: badge(cell.state), Host: cell.host, Module: cell.task.action, Took: cell.end !== undefined && duration(cell.end - cell.start),
      Retries: cell.attempt !== undefined && String(cell.attempt), Loop: cell.items && counted(cell.items.length, 'item'), Source: cell.task.source,
    }), cell.state === 'stopped' && h('p', { class: 'note' }, 'The run ended during this step, which left no result.'));
    const all = partsOf(cell);
    showParts(all.slice(0, limit));
    more.hidden = all.length <= limit;
    more.textContent = `Show more (${all.length - limit} left)`;
    showResult(cell.resultSeq ? [cell.resultSeq] : []);
  }

  draw();
  return { element, update: () => version === cell.version || draw() };
}
