// A table of one of the API's lists, a page at a time, that keeps itself up to date.

import { call, messageOf } from './api.js';
import { persist, visible } from './connection.js';
import { h, keyed } from './dom.js';
import { stateName } from './states.js';

const pageSize = 25;
const refreshTime = 3000;

/** @param {string[]} statuses */
export const statusFilter = (statuses) => h('select', { name: 'status', 'aria-label': 'Status' },
  h('option', { value: '' }, 'Any status'), statuses.map((status) => h('option', { value: status }, stateName(status))));

/** A row that has changed is made anew, so the focus moves to the same control in the new one. @param {() => HTMLElement[]} showRows */
function keepingFocus(showRows) {
  const focused = document.activeElement;
  const id = focused?.closest('tr')?.dataset.id;
  const row = showRows().find((element) => element.dataset.id === id);
  if (!row || focused?.isConnected) return;
  const controls = /** @type {HTMLElement[]} */ ([...row.querySelectorAll('a, button')]);
  (controls.find((control) => control.textContent === focused?.textContent) ?? controls[0])?.focus();
}

/**
 * @template Item
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} path
 * @property {() => URLSearchParams} query
 * @property {Record<string, (item: Item) => import('./dom.js').Child | import('./dom.js').Child[]>} columns By heading.
 * @property {string} empty
 * @property {AbortSignal} [signal] Ends the updates.
 */

/** @template {{id: string}} Item */
export class LiveTable {
  /** The cursors that led to the page that is shown. @type {string[]} */
  #trail = [];
  #next = '';
  #timer = 0;
  #latest = 0;
  #note = h('p', { class: 'empty' }, 'Loading…');
  #fault = h('p', { class: 'alert', role: 'alert' });
  #newer = h('button', { click: () => this.#turn(this.#trail.slice(0, -1)) }, 'Newer');
  #older = h('button', { click: () => this.#turn([...this.#trail, this.#next]) }, 'Older');
  #pager = h('div', { class: 'buttons pager', hidden: true }, this.#newer, this.#older);

  /** @param {Listing<Item>} listing */
  constructor(listing) {
    this.listing = listing;
    const columns = Object.entries(listing.columns);
    const body = h('tbody');
    this.show = keyed(body, JSON.stringify, (/** @type {Item} */ item) =>
      h('tr', { 'data-id': item.id }, columns.map(([heading, cell]) => h('td', { 'data-heading': heading }, cell(item)))));
    this.element = h('div', { class: 'card' },
      h('table', { 'aria-label': listing.name }, h('thead', {}, h('tr', {}, columns.map(([heading]) => h('th', { scope: 'col' }, heading)))), body),
      this.#fault, this.#note, this.#pager);
    this.refresh();
  }

  /** Goes to the first page, as after a change of the query. */
  restart() {
    this.#turn([]);
  }

  /** @param {string[]} trail */
  #turn(trail) {
    this.#trail = trail;
    this.#next = '';
    this.refresh();
  }

  async refresh() {
    const { path, signal, empty } = this.listing;
    const turn = ++this.#latest;
    clearTimeout(this.#timer);
    if (signal?.aborted) return;
    const query = this.listing.query();
    query.set('limit', String(pageSize));
    this.#trail = this.#trail.filter(Boolean);
    for (const cursor of this.#trail.slice(-1)) query.set('cursor', cursor);

    const page = await persist(() => call(`${path}?${query}`), signal).catch((error) => ({ items: [], fault: messageOf(error) }));
    if (turn !== this.#latest) return;
    keepingFocus(() => this.show(page.items));
    this.#fault.textContent = page.fault ?? '';
    this.#note.textContent = page.items.length > 0 || page.fault ? '' : empty;
    this.#next = page.next ?? '';
    this.#newer.disabled = this.#trail.length === 0;
    this.#older.disabled = !this.#next;
    this.#pager.hidden = this.#newer.disabled && this.#older.disabled;
    if (!page.fault) this.#timer = setTimeout(() => visible().then(() => this.refresh()), refreshTime);
  }
}

/** The query of the filters that have a value. @param {Record<string, string>} filters */
export const queryOf = (filters) => new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
