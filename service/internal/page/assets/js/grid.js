// The grid: a row for each task, with its place on the timeline, and a column for each host. Only what is in view is drawn.

import { h, keyed, oncePerFrame } from './dom.js';
import { duration } from './format.js';
import { stateName } from './states.js';

/** @typedef {import('./progress.js').Cell} Cell */
/** @typedef {import('./progress.js').Play | import('./progress.js').Task} Row */
/** @typedef {{row: number, column: number}} Position */

/** The side of a cell, in pixels. */
const side = 30;
/** How many rows and columns are drawn beyond each edge. */
const margin = 2;
/** A play's name comes before it. */
const firstTaskRow = 1;

/** @param {number} value @param {number} count */
const within = (value, count) => Math.max(0, Math.min(value, count - 1));

/** The indexes in view, and the cursor's, which must exist for a screen reader. @param {number} offset @param {number} length @param {number} count @param {number} cursor */
function inView(offset, length, count, cursor) {
  const indexes = [];
  const last = Math.min(count - 1, Math.ceil((offset + length) / side) + margin);
  for (let i = Math.max(0, Math.floor(offset / side) - margin); i <= last; i++) indexes.push(i);
  if (cursor < count && !indexes.includes(cursor)) indexes.push(cursor);
  return indexes.sort((a, b) => a - b);
}

/** @param {HTMLElement} element @param {number} column */
function atColumn(element, column) {
  element.setAttribute('aria-colindex', String(column + 2));
  element.style.left = `${column * side}px`;
  return element;
}

export class Grid {
  /** @type {Row[]} */
  #rows = [];
  /** @type {string[]} */
  #hosts = [];
  #span = { start: 0, end: 0 };
  /** @type {Position} */
  #cursor = { row: firstTaskRow, column: 0 };
  /** @type {Cell | undefined} */
  #selected;
  /** What brings each drawn row up to date. @type {WeakMap<HTMLElement, (columns: number[]) => void>} */
  #updates = new WeakMap();

  #length = h('span');
  #corner = h('div', { class: 'lead corner', role: 'columnheader', 'aria-colindex': 1 },
    h('span', { class: 'name' }, 'Task'), h('span', { class: 'axis' }, h('span', {}, 'Timeline'), this.#length));
  #hostNames = h('div', { class: 'cells', role: 'presentation' });
  #head = h('div', { class: 'grid-head', role: 'row', 'aria-rowindex': 1 }, this.#corner, this.#hostNames);
  #body = h('div', { class: 'grid-body', role: 'rowgroup' });
  #showHosts = keyed(this.#hostNames, (/** @type {number} */ column) => `${column} ${this.#hosts[column]}`, (column) =>
    atColumn(h('div', { class: 'host', role: 'columnheader', title: this.#hosts[column] }, this.#hosts[column]), column));
  #showRows = keyed(this.#body, (/** @type {number} */ row) => `${row} ${this.#rows[row].id}`, (row) => this.#makeRow(row));
  #redraw = oncePerFrame(() => this.#draw());

  /** @param {(cell: Cell) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.element = h('div', {
      class: 'grid', role: 'grid', tabindex: 0, 'aria-label': 'Tasks by host', 'aria-readonly': 'true',
      scroll: this.#redraw, keydown: (/** @type {KeyboardEvent} */ event) => this.#press(event),
    }, this.#head, this.#body);
    this.element.style.setProperty('--side', `${side}px`);
    new ResizeObserver(this.#redraw).observe(this.element);
  }

  /** @param {Row[]} rows @param {string[]} hosts @param {{start: number, end: number}} span The timeline's ends. */
  show(rows, hosts, span) {
    const { element } = this;
    const following = element.scrollTop > 0 && element.scrollHeight - element.scrollTop - element.clientHeight < 2;
    const column = hosts.indexOf(this.#hosts[this.#cursor.column]);
    const row = rows.indexOf(this.#rows[this.#cursor.row]);
    this.#cursor = { row: row < 0 ? firstTaskRow : row, column: Math.max(column, 0) };
    [this.#rows, this.#hosts, this.#span] = [rows, hosts, span];
    element.setAttribute('aria-rowcount', String(rows.length + 1));
    element.setAttribute('aria-colcount', String(hosts.length + 1));
    element.style.setProperty('--columns', String(hosts.length));
    element.style.setProperty('--longest-host', String(hosts.reduce((longest, host) => Math.max(longest, host.length), 0)));
    this.#body.style.height = `${rows.length * side}px`;
    this.#length.textContent = duration(span.end - span.start);
    if (following) element.scrollTop = element.scrollHeight;
    this.#redraw();
  }

  /** Marks a cell and brings it into view. @param {Cell | undefined} cell */
  select(cell) {
    this.#selected = cell;
    const position = cell && { row: this.#rows.indexOf(cell.task), column: this.#hosts.indexOf(cell.host) };
    if (position && position.row >= 0 && position.column >= 0) this.#moveTo(position);
    this.#redraw();
  }

  #draw() {
    const { element } = this;
    const columns = inView(element.scrollLeft, element.clientWidth - this.#corner.offsetWidth, this.#hosts.length, this.#cursor.column);
    const rows = inView(element.scrollTop, element.clientHeight - this.#head.offsetHeight, this.#rows.length, this.#cursor.row);
    this.#showHosts(columns);
    for (const row of this.#showRows(rows)) this.#updates.get(row)?.(columns);
    const current = document.getElementById(`cell-${this.#cursor.row}-${this.#cursor.column}`) ?? document.getElementById(`play-${this.#cursor.row}`);
    element.querySelector('.cursor')?.classList.remove('cursor');
    current?.classList.add('cursor');
    if (element.getAttribute('aria-activedescendant') !== current?.id) element.setAttribute('aria-activedescendant', current?.id ?? '');
  }

  /** @param {number} index */
  #makeRow(index) {
    const row = this.#rows[index];
    const element = h('div', { class: 'grid-row', role: 'row', 'aria-rowindex': index + 2 });
    element.style.top = `${index * side}px`;
    this.#updates.set(element, 'tasks' in row ? this.#fillPlay(element, row, index) : this.#fillTask(element, row, index));
    return element;
  }

  /** @param {HTMLElement} element @param {import('./progress.js').Play} play @param {number} row */
  #fillPlay(element, play, row) {
    const note = h('span', { class: 'muted' });
    element.classList.add('play');
    element.append(h('div', { id: `play-${row}`, role: 'rowheader', 'aria-colindex': 1 }, h('span', { class: 'muted' }, 'Play '), play.name, ' ', note));
    return () => { note.textContent = play.note || (play.batch > 1 ? `in ${play.batch} batches` : ''); };
  }

  /** @param {HTMLElement} element @param {import('./progress.js').Task} task @param {number} row */
  #fillTask(element, task, row) {
    const bar = h('span', { class: 'bar' });
    const took = h('span', { class: 'took' });
    const cells = h('div', { class: 'cells', role: 'presentation' });
    element.append(h('div', { class: 'lead', role: 'rowheader', 'aria-colindex': 1 },
      h('span', { class: 'name', title: `${task.name} (${task.action})` }, task.handler && h('span', { class: 'muted' }, 'Handler '), task.name),
      h('span', { class: 'track' }, bar), took), cells);
    const showCells = keyed(cells, (/** @type {number} */ column) => `${column} ${this.#hosts[column]}`, (column) =>
      atColumn(h('div', { id: `cell-${row}-${column}`, class: 'cell', role: 'gridcell', click: () => this.#choose({ row, column }) }), column));

    return (/** @type {number[]} */ columns) => {
      const { start, end } = this.#span;
      const length = (task.running > 0 ? end : task.end) - task.start;
      const share = (/** @type {number} */ time) => `${100 * time / Math.max(1, end - start)}%`;
      Object.assign(bar.style, { left: share(task.start - start), width: share(length) });
      bar.classList.toggle('active', task.running > 0);
      if (took.textContent !== duration(length)) took.textContent = duration(length);
      showCells(columns).forEach((cell, i) => this.#paint(cell, task, this.#hosts[columns[i]]));
    };
  }

  /** @param {HTMLElement} element @param {import('./progress.js').Task} task @param {string} host */
  #paint(element, task, host) {
    const cell = task.cells.get(host);
    const state = cell?.state ?? 'none';
    if (element.dataset.state !== state) {
      element.dataset.state = state;
      element.ariaLabel = element.title = `${stateName(state)}: ${task.name} on ${host}`;
    }
    const selected = String(cell !== undefined && cell === this.#selected);
    if (element.ariaSelected !== selected) element.ariaSelected = selected;
  }

  /** @param {Position} position */
  #choose(position) {
    this.#cursor = position;
    const row = this.#rows[position.row];
    const cell = row && 'cells' in row ? row.cells.get(this.#hosts[position.column]) : undefined;
    if (cell) this.onChoose(cell);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { row, column } = this.#cursor;
    const page = Math.floor((this.element.clientHeight - this.#head.offsetHeight) / side);
    /** @type {Record<string, Partial<Position> | undefined>} */
    const moves = {
      ArrowUp: { row: row - 1 }, ArrowDown: { row: row + 1 }, ArrowLeft: { column: column - 1 }, ArrowRight: { column: column + 1 },
      PageUp: { row: row - page }, PageDown: { row: row + page },
      Home: { column: 0, row: event.ctrlKey ? firstTaskRow : row }, End: { column: Infinity, row: event.ctrlKey ? Infinity : row },
    };
    if (event.altKey || event.metaKey) return;
    if (event.key === 'Enter' || event.key === ' ') this.#choose(this.#cursor);
    else if (moves[event.key]) this.#moveTo({ row, column, ...moves[event.key] });
    else return;
    event.preventDefault();
  }

  /** @param {Position} position */
  #moveTo(position) {
    const { element } = this;
    const { row, column } = this.#cursor = { row: within(position.row, this.#rows.length), column: within(position.column, this.#hosts.length) };
    const nearest = (/** @type {number} */ offset, /** @type {number} */ length, /** @type {number} */ index) =>
      Math.min(index * side, Math.max(offset, (index + 1) * side - length));
    element.scrollTop = nearest(element.scrollTop, element.clientHeight - this.#head.offsetHeight, row);
    element.scrollLeft = nearest(element.scrollLeft, element.clientWidth - this.#corner.offsetWidth, column);
    this.#redraw();
  }
}
