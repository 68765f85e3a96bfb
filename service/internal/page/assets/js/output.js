// The tab with a run's text, as ansible-playbook would print it.

import { runPath } from './api.js';
import { h } from './dom.js';
import { Log } from './log.js';

/** @type {[RegExp, string][]} */
const lineClasses = [
  [/^(PLAY|TASK|RUNNING HANDLER) /, 'heading'],
  [/^(fatal:|failed:|\[ERROR\]|ASYNC FAILED|-)| (unreachable|failed)=[1-9]/, 'bad'],
  [/^(changed:|\[WARNING\]|FAILED - RETRYING)/, 'notable'],
  [/^(ok:|ASYNC OK|\+)/, 'good'],
  [/^(skipping:|included:|\.\.\.ignoring|@@)/, 'muted'],
];

/** @param {string} line */
const classOf = (line) => lineClasses.find(([pattern]) => pattern.test(line))?.[1];

/** @param {string} runID @param {AbortSignal} signal */
export function outputTab(runID, signal) {
  let stream = new AbortController();
  const verbose = h('input', { type: 'checkbox', change: restart });
  const start = () => new Log(`${runPath(runID)}/output`, { verbosity: verbose.checked ? '1' : '0' }, AbortSignal.any([signal, stream.signal]), classOf).element;
  let log = start();

  function restart() {
    stream.abort();
    stream = new AbortController();
    const old = log;
    log = start();
    old.replaceWith(log);
  }
  return h('div', { class: 'card' }, h('div', { class: 'toolbar' }, h('label', { class: 'check' }, verbose, 'Show every result')), log);
}
