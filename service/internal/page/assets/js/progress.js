// What a run's events add up to. It keeps no results, only the numbers of their events, so a large run stays small.

import { asText } from './format.js';
import { isFailure } from './states.js';

/** @typedef {import('./types.js').RunEvent} RunEvent */

/**
 * @typedef {object} Cell One task on one host.
 * @property {Task} task
 * @property {string} host
 * @property {string} state As shown: the outcome, unless a job that the task left behind runs or has failed.
 * @property {string} outcome
 * @property {number} start
 * @property {number} [end]
 * @property {number} version The last event about it.
 * @property {number} [resultSeq]
 * @property {number} [attempt]
 * @property {string} [why] Why it failed.
 * @property {{label: string, state: string, seq: number}[]} [items]
 * @property {Map<string, {state: string, detached: boolean, seq?: number}>} [jobs]
 */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} name
 * @property {string} action
 * @property {string} source Its file and line.
 * @property {boolean} handler
 * @property {number} batch The last serial batch that ran it.
 * @property {number} start
 * @property {number} end
 * @property {number} running The hosts at work on it.
 * @property {Map<string, Cell>} cells
 */

/** @typedef {{id: string, name: string, pattern: string, note: string, batch: number, tasks: Task[]}} Play */

const longestWhy = 300;

/** @param {RunEvent} event */
function outcomeOf({ type, data }) {
  if (data.ignored) return 'ignored';
  if (data.rescued) return 'rescued';
  const outcome = type.slice(type.indexOf('.') + 1);
  return outcome === 'ok' && data.result?.changed ? 'changed' : outcome;
}

/** The last line of stderr says more than "non-zero return code". @param {RunEvent} event */
function whyOf({ data }) {
  const { stderr, msg, censored } = data.result ?? {};
  const lastLine = typeof stderr === 'string' ? stderr.trim().split('\n').at(-1) : '';
  const cutShort = data.reason && data.reason !== 'failed';
  return asText((!cutShort && lastLine) || msg || censored || data.reason || '').slice(0, longestWhy);
}

export class Progress {
  /** @type {Play[]} */
  plays = [];
  /** Each host's latest cell. @type {Map<string, Cell>} */
  hosts = new Map();
  /** How many cells are in each state. @type {Record<string, number>} */
  counts = {};
  /** @type {Set<Cell>} */
  failures = new Set();
  /** By task_id. @type {Map<string, Task>} */
  tasks = new Map();
  /** The times of the first play and of the latest step. */
  start = 0;
  end = 0;

  /** @param {RunEvent} event */
  apply(event) {
    const { type, data } = event;
    const at = Date.parse(event.timestamp);
    if (type.startsWith('play.')) this.#play(event, at);
    else if (type === 'run.succeeded' || type === 'run.failed' || type === 'run.canceled') this.#stop(event.seq, at);
    else if (data.task_id !== undefined && data.host !== undefined) this.#step(event, at);
  }

  /** The batches of a serial play share its rows. @param {RunEvent} event @param {number} at */
  #play({ type, data, seq }, at) {
    this.start ||= at;
    let play = this.plays.at(-1);
    if (!play || play.name !== data.play || (type === 'play.started' && play.pattern !== data.pattern)) {
      play = { id: `play ${seq}`, name: data.play, pattern: data.pattern, note: '', batch: 0, tasks: [] };
      this.plays.push(play);
    }
    if (type === 'play.started') play.batch++;
    if (type === 'play.no_hosts') play.note = data.reason === 'matched' ? 'no host matched' : 'no host is left';
  }

  /** @param {RunEvent['data']} data @param {number} at */
  #taskOf(data, at) {
    const known = this.tasks.get(data.task_id);
    if (known) return known;
    const { tasks, batch } = this.plays[this.plays.length - 1];
    const source = data.file ? `${data.file}:${data.line}` : '';
    let task = batch > 1 && tasks.find((t) => t.batch < batch && t.source === source && t.name === data.task && !t.cells.has(data.host));
    if (!task) {
      task = { id: data.task_id, name: data.task, action: data.action, source, handler: !!data.handler, batch, start: at, end: at, running: 0, cells: new Map() };
      // A task that no earlier batch ran goes after the one that led to it.
      const previous = batch > 1 ? tasks.findLastIndex((t) => t.batch === batch) : -1;
      tasks.splice(previous < 0 ? tasks.length : previous + 1, 0, task);
    }
    task.batch = batch;
    this.tasks.set(data.task_id, task);
    return task;
  }

  /** @param {RunEvent} event @param {number} at */
  #step(event, at) {
    const { type, data, seq } = event;
    const task = this.#taskOf(data, at);
    let cell = task.cells.get(data.host);
    if (!cell) {
      cell = { task, host: data.host, state: '', outcome: 'running', start: at, version: seq };
      task.cells.set(cell.host, cell);
      task.running++;
      this.hosts.set(cell.host, cell);
    }
    if (type.startsWith('async.')) this.#job(cell, event);
    else if (type.startsWith('item.')) (cell.items ??= []).push({ label: asText(data.item), state: outcomeOf(event), seq });
    else if (type === 'task.retry') Object.assign(cell, { resultSeq: seq, attempt: data.attempt });
    else if (/^task\.(ok|failed|skipped|unreachable)$/.test(type)) {
      this.#finish(cell, outcomeOf(event), at);
      cell.resultSeq = seq;
      if (isFailure(cell.outcome)) cell.why = whyOf(event);
    }
    this.#recount(cell, seq);
  }

  /** @param {Cell} cell @param {RunEvent} event */
  #job(cell, event) {
    const { type, data, seq } = event;
    const ended = type === 'async.ok' || type === 'async.failed';
    const state = ended ? type.slice('async.'.length) : 'running';
    (cell.jobs ??= new Map()).set(data.job_id, { state, detached: !!data.detached, seq: ended ? seq : undefined });
    if (state === 'failed') cell.why = whyOf(event);
  }

  /** @param {Cell} cell @param {string} outcome @param {number} at */
  #finish(cell, outcome, at) {
    if (cell.outcome === 'running') cell.task.running--;
    cell.outcome = outcome;
    cell.end = cell.task.end = this.end = at;
  }

  /** A step that was killed leaves no result. @param {number} seq @param {number} at */
  #stop(seq, at) {
    for (const task of new Set(this.tasks.values())) {
      for (const cell of task.cells.values()) {
        if (cell.outcome !== 'running') continue;
        this.#finish(cell, 'stopped', at);
        this.#recount(cell, seq);
      }
    }
  }

  /** @param {Cell} cell @param {number} seq */
  #recount(cell, seq) {
    if (cell.state) this.counts[cell.state]--;
    cell.version = seq;
    cell.state = cell.outcome;
    if (cell.jobs && (cell.outcome === 'ok' || cell.outcome === 'changed')) {
      const left = [...cell.jobs.values()].filter((job) => job.detached).map((job) => job.state);
      if (left.includes('failed')) cell.state = 'job-failed';
      else if (left.includes('running')) cell.state = 'job-running';
    }
    this.counts[cell.state] = (this.counts[cell.state] ?? 0) + 1;
    if (isFailure(cell.state)) this.failures.add(cell);
  }
}
