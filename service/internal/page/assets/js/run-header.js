// The top of a run's page: what it is, how it stands, and what can be done with it.

import { runLink } from './api.js';
import { fill, h } from './dom.js';
import { chips, duration, facts, moment } from './format.js';
import { runActions } from './run-actions.js';
import { runBadges, stateName } from './states.js';

/** @typedef {import('./types.js').Run} Run */

/** @param {Run} run @param {HTMLElement} took */
function runFacts(run, took) {
  return facts({
    Run: h('code', {}, run.id),
    'Launched by': run.launched_by_name ?? run.launched_by,
    [run.started_at ? 'Started' : 'Submitted']: moment(run.started_at ?? run.created_at),
    [run.ended_at ? 'Took' : 'Running for']: run.started_at && took,
    'Approve by': run.status === 'waiting' && moment(run.approval_expires_at),
    Project: run.project && [`${run.project} `, h('code', { title: run.commit }, run.commit?.slice(0, 10))],
    Lock: run.lock,
    'Retry of': run.retry_of && h('a', { href: runLink(run.retry_of) }, h('code', {}, run.retry_of)),
    Parameters: chips(run.parameters),
    Labels: chips(run.labels),
  });
}

/** @param {Run} run */
function notes({ reason, warnings = [] }) {
  return [
    reason && h('p', { class: 'note reason' }, reason),
    warnings.length > 0 && h('details', { class: 'note' }, h('summary', {}, `Warnings (${warnings.length})`),
      warnings.map(({ file, line, message }) => h('p', {}, file && h('code', {}, line ? `${file}:${line} ` : `${file} `), message))),
  ];
}

/** @param {import('./types.js').Identity} who */
export function runHeader(who) {
  const [title, took, about] = [h('h1'), h('span'), h('div')];
  const status = h('div', { id: 'status', role: 'status' });
  const actions = h('div', { class: 'buttons' });
  const element = h('div', { class: 'run-header' }, h('header', {}, title, status, actions), about);
  /** @type {Run | undefined} */
  let shown;

  /** @param {Run} run @param {string | undefined} firstPlay */
  function update(run, firstPlay) {
    const name = run.template ?? (firstPlay || 'Run');
    if (title.textContent !== name) title.textContent = name;
    document.title = `${stateName(run.status)} · ${name} · playhook`;
    if (run.started_at) took.textContent = duration((run.ended_at ? Date.parse(run.ended_at) : Date.now()) - Date.parse(run.started_at));
    if (shown && shown.status === run.status && shown.settled_at === run.settled_at) return;
    shown = run;
    fill(status, runBadges(run), run.check && h('span', { class: 'chip' }, 'check mode'));
    fill(actions, runActions(run, who));
    fill(about, runFacts(run, took), notes(run));
  }
  return { element, update };
}
