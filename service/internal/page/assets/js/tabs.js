// Tabs. The chosen one is in the address's fragment.

import { fill, h } from './dom.js';

/** @param {Record<string, (signal: AbortSignal) => HTMLElement>} panels By name. The signal ends when the tab is left. */
export function tabs(panels) {
  const names = Object.keys(panels);
  const panel = h('div', { id: 'panel', role: 'tabpanel' });
  const buttons = names.map((name, i) => h('button', { id: `tab-${name.toLowerCase()}`, role: 'tab', 'aria-controls': 'panel', click: () => open(i) }, name));
  let shown = new AbortController();
  let current = -1;

  /** @param {number} index */
  function open(index) {
    if (index === current) return;
    current = index;
    shown.abort();
    shown = new AbortController();
    buttons.forEach((button, i) => Object.assign(button, { ariaSelected: String(i === index), tabIndex: i === index ? 0 : -1 }));
    panel.setAttribute('aria-labelledby', buttons[index].id);
    history.replaceState(null, '', index === 0 ? location.pathname : `#${names[index].toLowerCase()}`);
    fill(panel, panels[names[index]](shown.signal));
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const index = { ArrowLeft: current + names.length - 1, ArrowRight: current + 1, Home: 0, End: names.length - 1 }[event.key];
    if (index === undefined || event.altKey) return;
    event.preventDefault();
    open(index % names.length);
    buttons[current].focus();
  }

  const openNamed = () => open(Math.max(0, names.findIndex((name) => `#${name.toLowerCase()}` === location.hash)));
  addEventListener('hashchange', openNamed);
  openNamed();
  return [h('div', { class: 'tabs', role: 'tablist', 'aria-label': 'Parts of the run', keydown }, buttons), panel];
}
