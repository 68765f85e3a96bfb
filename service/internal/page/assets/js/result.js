// Shows a module's result: its message, output and diffs, and then all of it.

import { h } from './dom.js';
import { asText, withoutEscapes } from './format.js';
import { compare } from './line-diff.js';

/** @param {string} title @param {unknown} value */
const section = (title, value) => value !== undefined && value !== null && value !== '' &&
  h('section', {}, h('h3', {}, title), h('pre', { tabindex: 0 }, withoutEscapes(asText(value))));

/** @param {unknown} side */
const sideText = (side) => (typeof side === 'string' ? side : side ? `${asText(side)}\n` : '');

/** @param {Record<string, unknown>} diff */
function diffSection(diff) {
  const lines = compare(sideText(diff.before), sideText(diff.after));
  const notes = [
    (diff.src_binary || diff.dst_binary) && 'The file is binary, so it is not compared.',
    (diff.src_larger || diff.dst_larger) && 'The file is too large to compare.',
    diff.prepared,
  ].filter(Boolean);
  if (notes.length === 0 && lines.length === 0) return null;
  /** @type {Record<string, 'ins' | 'del' | undefined>} */
  const tags = { '+': 'ins', '-': 'del' };
  return h('section', {}, h('h3', {}, 'Diff ', h('code', {}, asText(diff.before_header || diff.after_header || ''))),
    h('pre', { class: 'diff', tabindex: 0 }, notes.map((note) => h('span', {}, asText(note))),
      lines.map(({ mark, text }) => h(tags[mark] ?? 'span', { class: mark === '@' && 'muted' }, `${mark} ${text}`))));
}

/** @param {import('./types.js').Result} result @param {boolean} verbose Whether the result is itself the message, as for debug. */
export function resultSections(result, verbose) {
  const sections = [
    result.truncated && h('p', { class: 'note' }, 'A long text or list has lost its middle.'),
    result.interrupted && h('p', { class: 'note' }, 'The service stopped during this step, so its outcome is unknown.'),
    section('Hidden', result.censored),
    section('Message', result.msg),
    section('Skipped because', result.skip_reason),
    section('Command', Array.isArray(result.cmd) ? result.cmd.map(asText).join(' ') : result.cmd),
    section('Standard output', result.stdout),
    section('Standard error', result.stderr),
    section('Exit code', result.rc || undefined),
    ...[result.warnings].flat().map((warning) => section('Warning', warning)),
    ...[result.diff].flat().map((diff) => diff && diffSection(typeof diff === 'object' ? diff : { prepared: diff })),
  ].filter(Boolean);
  const open = sections.length === 0 || (verbose && result.msg === undefined);
  return [...sections, h('details', { open }, h('summary', {}, 'Whole result'), h('pre', { tabindex: 0 }, asText(result)))];
}
