// One run: follows its events, and draws what they change a few times a second at most.

import { call, runPath } from './api.js';
import { persist } from './connection.js';
import { deliveriesTab } from './deliveries.js';
import { fill } from './dom.js';
import { jobsTab } from './jobs.js';
import { outputTab } from './output.js';
import { Overview } from './overview.js';
import { Progress } from './progress.js';
import { runHeader } from './run-header.js';
import { followEvents } from './stream.js';
import { tabs } from './tabs.js';

const drawTime = 100;
const clockTime = 1000;

/** Returns when the run has settled. @param {HTMLElement} main @param {import('./types.js').Identity} who @param {string} id */
export async function showRun(main, who, id) {
  /** @returns {Promise<import('./types.js').Run>} */
  const read = () => persist(() => call(runPath(id)));
  let run = await read();
  const progress = new Progress();
  const header = runHeader(who);
  const overview = new Overview(progress, () => run);

  let drawTimer = 0;
  function draw() {
    drawTimer = 0;
    header.update(run, progress.plays[0]?.name);
    overview.draw();
  }
  const drawSoon = () => { drawTimer ||= setTimeout(draw, drawTime); };

  fill(main, header.element, tabs({
    Tasks: () => overview.element,
    Output: (signal) => outputTab(id, signal),
    Jobs: (signal) => jobsTab(id, who, signal),
    Deliveries: (signal) => deliveriesTab(id, who, signal),
  }));
  draw();

  // One read at a time, so that an older answer never replaces a newer one.
  let reading = Promise.resolve();
  const clock = setInterval(drawSoon, clockTime);
  try {
    await followEvents(id, (events) => {
      for (const event of events) progress.apply(event);
      if (!run.settled_at && events.some(({ type }) => type.startsWith('run.'))) {
        reading = reading.then(async () => {
          run = await read();
          drawSoon();
        });
      }
      drawSoon();
    });
    await reading;
  } finally {
    clearInterval(clock);
  }
}
