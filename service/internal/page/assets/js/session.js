// Keeps the token: for this tab, or for the browser if the reader asks. It is never put in a URL or a cookie.

const tokenKey = 'playhook.token';
const reasonKey = 'playhook.signed-out';

export const storedToken = () => sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey);

/** @param {string} token @param {boolean} remember */
export function keepToken(token, remember) {
  (remember ? localStorage : sessionStorage).setItem(tokenKey, token);
}

/** Loads the page again, so that nothing that the token read stays in it. @param {string} [reason] */
export function signOut(reason = '') {
  sessionStorage.removeItem(tokenKey);
  localStorage.removeItem(tokenKey);
  sessionStorage.setItem(reasonKey, reason);
  location.reload();
}

export function takeSignOutReason() {
  const reason = sessionStorage.getItem(reasonKey) ?? '';
  sessionStorage.removeItem(reasonKey);
  return reason;
}

/** Says why an identity cannot do what needs one of the scopes, or is empty. @param {import('./types.js').Identity} who @param {...string} scopes */
export function missingScope(who, ...scopes) {
  if (who.scopes.some((scope) => scope === 'admin' || scopes.includes(scope))) return '';
  return `This needs a token with the scope ${scopes.map((scope) => `"${scope}"`).join(' or ')}.`;
}
