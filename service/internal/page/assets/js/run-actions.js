// Approve, deny, cancel and retry.

import { actionButton, toast } from './action.js';
import { post, runLink, runPath } from './api.js';
import { asText } from './format.js';
import { missingScope } from './session.js';

/** @typedef {import('./types.js').Run} Run */
/** @typedef {import('./types.js').Identity} Identity */

/** @param {Run} run @param {string} verb @param {string} done */
const steer = (run, verb, done) => () => post(`${runPath(run.id)}/${verb}`).then(() => toast(done));

/** @param {Run} run @param {Identity} who */
function decisions(run, who) {
  const obstacle = missingScope(who, 'approve') || (run.launched_by === who.id ? 'You launched this run, so somebody else must approve or deny it.' : '');
  const parameters = Object.entries(run.parameters ?? {}).map(([name, value]) => `${name}=${asText(value)}`).join(', ');
  return [
    actionButton({
      label: 'Approve', tone: 'primary', obstacle, question: `Approve ${run.template ?? 'this run'}?`,
      effect: `It starts as ${run.launched_by_name ?? run.launched_by} asked${parameters && `, with ${parameters}`}.`,
      perform: steer(run, 'approve', 'The run is approved.'),
    }),
    actionButton({
      label: 'Deny', tone: 'danger', obstacle, question: `Deny ${run.template ?? 'this run'}?`, effect: 'It ends as canceled, and nothing runs.',
      perform: steer(run, 'deny', 'The run is denied.'),
    }),
  ];
}

/** @param {Run} run @param {string} obstacle */
function cancelButton(run, obstacle) {
  const words = run.ended_at
    ? { label: 'Cancel jobs', question: "Cancel this run's jobs?", effect: 'The jobs that still run on the hosts are killed. The run keeps its status.' }
    : { label: 'Cancel run', question: 'Cancel this run?', effect: 'What runs on the hosts is killed, and nothing more starts. What has finished is not undone.' };
  return actionButton({ ...words, tone: 'danger', obstacle, perform: steer(run, 'cancel', 'Canceling.') });
}

/** @param {Run} run @param {string} obstacle */
function retryButton(run, obstacle) {
  // With one key, trying again after a lost answer starts no second run.
  const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
  return actionButton({
    label: 'Retry', tone: 'primary', obstacle, question: 'Retry this run?',
    effect: 'A new run starts with the same inputs, on the hosts that failed or were not reached. It needs approval if this one did.',
    perform: () => post(`${runPath(run.id)}/retry`, { 'Idempotency-Key': key }).then((retry) => location.assign(runLink(retry.id))),
  });
}

/** The buttons that fit a run's state. @param {Run} run @param {Identity} who */
export function runActions(run, who) {
  const obstacle = missingScope(who, 'run', 'launch');
  return [
    ...(run.status === 'waiting' ? decisions(run, who) : []),
    !run.settled_at && cancelButton(run, obstacle),
    (run.status === 'failed' || run.status === 'canceled') && retryButton(run, obstacle),
  ];
}
