// Asks for a token.

import { call, Failure, messageOf } from './api.js';
import { fill, h } from './dom.js';
import { keepToken, missingScope, takeSignOutReason } from './session.js';

/** @param {string} token @returns {Promise<import('./types.js').Identity>} */
async function identify(token) {
  if (!/^[ -~]+$/.test(token)) throw new Error('That is not a token: it is empty, or has characters that no token has.');
  const who = await call('identity', { token });
  if (missingScope(who, 'read')) throw new Error('This token cannot show runs: it lacks the scope "read".');
  return who;
}

/** Shows the form until a token that may read is given. @param {HTMLElement} main @returns {Promise<import('./types.js').Identity>} */
export function signIn(main) {
  const field = h('input', { id: 'token', type: 'password', required: true, autocomplete: 'current-password', 'aria-describedby': 'token-help' });
  const remember = h('input', { id: 'remember', type: 'checkbox' });
  const fault = h('p', { class: 'alert', role: 'alert' }, takeSignOutReason());
  document.title = 'Sign in · playhook';

  return new Promise((resolve) => {
    async function submit(/** @type {Event} */ event) {
      event.preventDefault();
      const token = field.value.trim();
      try {
        const who = await identify(token);
        keepToken(token, remember.checked);
        resolve(who);
      } catch (error) {
        fault.textContent = error instanceof Failure && error.status === 401 ? `The token was refused: ${error.message}` : messageOf(error);
        field.select();
      }
    }
    fill(main, h('form', { class: 'card sign-in', submit },
      h('h1', {}, 'Sign in'),
      h('p', { id: 'token-help', class: 'muted' }, 'Use an API token with the scope ', h('code', {}, 'read'), ', or the admin token.'),
      fault, h('label', { for: 'token' }, 'Token'), field,
      h('label', { class: 'check' }, remember, 'Stay signed in on this device'),
      h('button', { class: 'primary' }, 'Sign in')));
    field.focus();
  });
}
