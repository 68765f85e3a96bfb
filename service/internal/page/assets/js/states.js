// The states of runs, steps, jobs and deliveries. The style sheet gives each a colour and a sign.

import { h } from './dom.js';

/** @type {Record<string, string>} */
const names = { ok: 'OK', 'job-running': 'Job running', 'job-failed': 'Job failed', none: 'Not run' };

/** @param {string} state */
export const stateName = (state) => names[state] ?? state[0].toUpperCase() + state.slice(1);

/** @param {string} state */
export const isFailure = (state) => state === 'failed' || state === 'unreachable' || state === 'job-failed';

/** @param {string} state */
export const sign = (state) => h('span', { class: 'sign', 'data-state': state, 'aria-hidden': 'true' });

/** @param {string} state @param {string} [text] */
export const badge = (state, text = stateName(state)) => h('span', { class: 'badge', 'data-state': state }, sign(state), text);

/** A run's status, and what became of the jobs that it left behind. @param {import('./types.js').Run} run */
export function runBadges(run) {
  const succeeded = run.status === 'succeeded';
  return [badge(run.status), succeeded && run.settled_at && !run.ok && badge('job-failed'), run.ended_at && !run.settled_at && badge('job-running')];
}
