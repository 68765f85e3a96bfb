// Puts values into words.

import { h } from './dom.js';

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const localTime = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit', second: '2-digit' });

/** A moment in the reader's time zone. @param {string | undefined} at */
export const moment = (at) => at && h('time', { datetime: at, title: at }, localTime.format(new Date(at)));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

/** @param {unknown} value */
export const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2) ?? '');

/** Removes a terminal's colour and cursor codes. @param {string} text */
export const withoutEscapes = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, '');

/** @param {Record<string, unknown> | undefined} pairs */
export const chips = (pairs) => Object.entries(pairs ?? {}).map(([key, value]) =>
  h('span', { class: 'chip' }, h('span', { class: 'muted' }, `${key}=`), asText(value)));

/** A list of the terms that have a value. @param {Record<string, import('./dom.js').Child | import('./dom.js').Child[]>} terms */
export const facts = (terms) => h('dl', { class: 'facts' }, Object.entries(terms)
  .filter(([, value]) => [value].flat().some(Boolean))
  .map(([term, value]) => h('div', {}, h('dt', {}, term), h('dd', {}, value))));
