// Tries again while the service is away, and tells the reader so.

import { Failure } from './api.js';
import { byID } from './dom.js';

const firstDelay = 500;
const longestDelay = 8000;

/** What each piece of work that is waiting to try again has met. @type {Map<object, string>} */
const troubles = new Map();

function showTrouble() {
  const [text = ''] = troubles.values();
  if (byID('connection').textContent !== text) byID('connection').textContent = text;
}

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => { setTimeout(resolve, milliseconds); });

/** Waits until the tab can be seen. */
export async function visible() {
  while (document.hidden) await new Promise((resolve) => { document.addEventListener('visibilitychange', resolve, { once: true }); });
}

/**
 * Repeats work until it succeeds, or fails for a cause that will not pass.
 * @template T
 * @param {(connected: () => void) => Promise<T>} work Work that lasts calls connected once the service has answered.
 * @param {AbortSignal} [signal] Ends the attempts, with its reason as the error.
 * @returns {Promise<T>}
 */
export async function persist(work, signal) {
  let delay = firstDelay;
  const connected = () => {
    delay = firstDelay;
    troubles.delete(work);
    showTrouble();
  };
  try {
    for (;;) {
      try {
        return await work(connected);
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof Failure && error.passing)) throw error;
        troubles.set(work, error.status ? `Trying again: ${error.message}` : 'The connection is lost. Reconnecting…');
        showTrouble();
      }
      await sleep(delay);
      delay = Math.min(delay * 2, longestDelay);
    }
  } finally {
    connected();
  }
}
