// Buttons that change something: they ask first, and say what came of it.

import { messageOf } from './api.js';
import { byID, h } from './dom.js';

const toastTime = 6000;
let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  byID('toast').textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byID('toast').replaceChildren(), toastTime);
}

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {'primary' | 'danger'} [tone]
 * @property {string} question
 * @property {string} effect What will happen, in a sentence or two.
 * @property {string} obstacle Why the reader cannot do it, or empty.
 * @property {() => Promise<unknown>} perform
 */

/** With an obstacle the button stays in reach of a finger and the keyboard, to explain itself. @param {Action} action */
export function actionButton(action) {
  return h('button', {
    class: action.tone, 'aria-disabled': String(action.obstacle !== ''), title: action.obstacle || undefined,
    click: () => (action.obstacle ? toast(action.obstacle) : ask(action)),
  }, action.label);
}

/** @param {Action} action */
function ask({ label, tone, question, effect, perform }) {
  const fault = h('p', { class: 'alert', role: 'alert' });
  const proceed = h('button', { class: tone === 'danger' ? 'danger solid' : 'primary', click: confirm }, label);
  const dialog = h('dialog', { 'aria-labelledby': 'question', 'aria-describedby': 'effect', close: () => dialog.remove() },
    h('h2', { id: 'question' }, question), h('p', { id: 'effect' }, effect), fault,
    h('div', { class: 'buttons' }, h('button', { autofocus: true, click: () => dialog.close() }, 'Go back'), proceed));

  async function confirm() {
    proceed.disabled = true;
    try {
      await perform();
      dialog.close();
    } catch (error) {
      if (dialog.open) fault.textContent = messageOf(error);
      else toast(messageOf(error));
      proceed.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
