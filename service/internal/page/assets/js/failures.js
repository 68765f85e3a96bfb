// Says what failed, where and why. Hosts that failed alike share a line.

import { h, keyed } from './dom.js';
import { sign, stateName } from './states.js';

/** @typedef {import('./progress.js').Cell} Cell */

const mostLines = 50;

/** @param {(cell: Cell) => void} onChoose */
export function failureList(onChoose) {
  const list = h('ul');
  const rest = h('p', { class: 'muted', hidden: true }, 'There are more: choose "Only failures" to see them in the grid.');
  const element = h('section', { class: 'card failures', 'aria-label': 'Failures', hidden: true }, list, rest);
  const show = keyed(list, (/** @type {Cell[]} */ cells) => `${cells[0].version} ${cells.length}`, ([first, ...others]) =>
    h('li', {}, h('button', { click: () => onChoose(first) }, sign(first.state),
      h('span', {}, h('strong', {}, first.task.name), ` on ${first.host}`, others.length > 0 && ` and ${others.length} more`),
      h('code', {}, first.why || stateName(first.state)))));

  /** @param {Iterable<Cell>} failures */
  function update(failures) {
    const groups = [...Map.groupBy(failures, (cell) => `${cell.task.id} ${cell.why}`).values()];
    show(groups.slice(0, mostLines));
    element.hidden = groups.length === 0;
    rest.hidden = groups.length <= mostLines;
  }
  return { element, update };
}
