// The first tab of a run: its failures, the grid with its filters, and the chosen cell.

import { cellDetail } from './detail.js';
import { h, keyed } from './dom.js';
import { failureList } from './failures.js';
import { Grid } from './grid.js';
import { sign, stateName } from './states.js';

/** @typedef {import('./progress.js').Cell} Cell */

const legendOrder = ['ok', 'changed', 'skipped', 'ignored', 'rescued', 'failed', 'unreachable', 'job-failed', 'stopped', 'running', 'job-running'];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** @type {Record<string, string | undefined>} */
const beforeTasks = { waiting: 'Nothing runs until the run is approved.', queued: 'The run is waiting for its turn.', running: 'No task has started yet.' };

export class Overview {
  /** @type {string[]} */
  #hosts = [];
  /** @type {ReturnType<typeof cellDetail> | undefined} */
  #detail;
  #grid = new Grid((cell) => this.#open(cell));
  #failures = failureList((cell) => this.#open(cell));
  #search = h('input', { type: 'search', placeholder: 'Filter hosts', 'aria-label': 'Filter hosts', input: () => this.draw() });
  #onlyFailures = h('input', { id: 'only-failures', type: 'checkbox', change: () => this.draw() });
  #legend = h('ul', { class: 'legend', 'aria-label': 'Steps by state' });
  #showLegend = keyed(this.#legend, String, (/** @type {[string, number]} */ [state, count]) =>
    h('li', {}, sign(state), h('strong', {}, count.toLocaleString()), ` ${stateName(state).toLowerCase()}`));
  #note = h('p', { class: 'empty' });
  #columns = h('div', { class: 'columns' }, h('div', { class: 'card' },
    h('div', { class: 'toolbar' }, this.#search, h('label', { class: 'check' }, this.#onlyFailures, 'Only failures'), this.#legend),
    this.#grid.element, this.#note));

  /** @param {import('./progress.js').Progress} progress @param {() => import('./types.js').Run} currentRun */
  constructor(progress, currentRun) {
    this.progress = progress;
    this.currentRun = currentRun;
    this.element = h('div', { class: 'overview', keydown: (/** @type {KeyboardEvent} */ event) => event.key === 'Escape' && this.#close() },
      this.#failures.element, this.#columns);
  }

  draw() {
    const { progress } = this;
    const run = this.currentRun();
    if (this.#hosts.length !== progress.hosts.size) this.#hosts = [...progress.hosts.keys()].sort(byName);
    const failed = new Set([...progress.failures].flatMap((cell) => [cell.host, cell.task]));
    const wanted = (/** @type {string | import('./progress.js').Task} */ hostOrTask) => !this.#onlyFailures.checked || failed.has(hostOrTask);
    const sought = this.#search.value.trim().toLowerCase();
    const hosts = this.#hosts.filter((host) => wanted(host) && host.toLowerCase().includes(sought));
    const rows = progress.plays.flatMap((play) => [play, ...play.tasks.filter(wanted)]);
    const end = Math.max(progress.start, progress.end, progress.counts.running > 0 ? Date.now() : 0);

    this.#grid.element.hidden = rows.length === 0;
    this.#grid.show(rows, hosts, { start: progress.start, end });
    this.#note.textContent = hosts.length > 0 ? '' : this.#hosts.length > 0 ? 'No host fits the filter.' : beforeTasks[run.status] ?? 'No task ran.';
    this.#showLegend(legendOrder.filter((state) => progress.counts[state] > 0).map((state) => [state, progress.counts[state]]));
    this.#failures.update(progress.failures);
    this.#detail?.update();
  }

  /** @param {Cell} cell */
  #open(cell) {
    this.#detail?.element.remove();
    this.#detail = cellDetail(this.currentRun().id, cell, () => this.#close());
    this.#columns.append(this.#detail.element);
    this.#detail.element.focus({ preventScroll: true });
    this.#grid.select(cell);
  }

  #close() {
    if (!this.#detail) return;
    this.#detail.element.remove();
    this.#detail = undefined;
    this.#grid.select(undefined);
    this.#grid.element.focus({ preventScroll: true });
  }
}
