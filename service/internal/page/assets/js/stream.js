// Reads streams with fetch, since EventSource cannot send a token in a header.

import { disconnected, request, runPath } from './api.js';
import { persist, visible } from './connection.js';

/** The service writes every 15 seconds, so a stream that is silent for this long is dead. */
const longestSilence = 45_000;

/** @param {Response} response @param {(text: string) => void} onText */
export async function readText(response, onText) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const { done, value } = await reader.read().catch(disconnected);
    if (done) return;
    onText(value);
  }
}

/** Returns a function that takes text in any pieces, and gives the lines that each completes. */
export function lineSplitter() {
  let unfinished = '';
  return (/** @type {string} */ text) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    return lines;
  };
}

/**
 * Passes on each of a run's events once, in batches, until the run has settled. A hidden tab lets go of its
 * stream and resumes later, since a browser allows all its tabs only six HTTP/1 connections to a service.
 * @param {string} runID
 * @param {(events: import('./types.js').RunEvent[]) => void} onEvents
 */
export async function followEvents(runID, onEvents) {
  let after = 0;
  let settled = false;

  async function connect(/** @type {() => void} */ connected) {
    const link = new AbortController();
    const drop = () => link.abort();
    let watchdog = setTimeout(drop, longestSilence);
    document.addEventListener('visibilitychange', drop);
    try {
      const response = await request(`${runPath(runID)}/events?after=${after}`, { headers: { Accept: 'text/event-stream' }, signal: link.signal });
      connected();
      settled = response.status === 204;
      const linesOf = lineSplitter();
      await readText(response, (text) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(drop, longestSilence);
        // The service puts each event on one line.
        const events = linesOf(text).filter((line) => line.startsWith('data:')).map((line) => JSON.parse(line.slice('data:'.length)));
        if (events.length === 0) return;
        after = events.at(-1).seq;
        settled = events.at(-1).type === 'run.settled';
        onEvents(events);
      });
      if (!settled) disconnected();
    } catch (error) {
      if (!document.hidden) throw error;
    } finally {
      clearTimeout(watchdog);
      document.removeEventListener('visibilitychange', drop);
    }
  }

  while (!settled) {
    await visible();
    await persist(connect);
  }
}
