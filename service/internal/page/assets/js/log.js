// Shows a text as it streams in: a run's output, or a job's.

import { Failure, messageOf, request } from './api.js';
import { persist } from './connection.js';
import { h, oncePerFrame } from './dom.js';
import { withoutEscapes } from './format.js';
import { lineSplitter, readText } from './stream.js';

/** The browser lays out only the blocks that are in view. */
const linesPerBlock = 200;
const mostBlocks = 250;
const longestLine = 20_000;

/** @param {string} line */
const shorten = (line) => withoutEscapes(line.length > longestLine ? `${line.slice(0, longestLine)}…` : line);

export class Log {
  /** Lines that are not drawn yet. @type {string[]} */
  #waiting = [];
  /** What has come since the last line's end. */
  #unfinished = '';
  #blocks = h('div');
  #lastLine = h('div');
  #cut = h('p', { class: 'note', hidden: true }, 'Only the end is shown. The download has it all.');
  #state = h('p', { class: 'muted', role: 'status' }, 'Waiting for output…');
  #text = h('pre', { class: 'log', tabindex: 0, 'aria-label': 'Output' }, this.#blocks, this.#lastLine);
  #redraw = oncePerFrame(() => this.#draw());

  /**
   * @param {string} path
   * @param {Record<string, string>} query
   * @param {AbortSignal} signal Ends the stream.
   * @param {(line: string) => string | undefined} [classOf]
   */
  constructor(path, query, signal, classOf) {
    this.classOf = classOf;
    const download = () => this.#download(`${path}?${new URLSearchParams(query)}`, `${path.split('/')[1]}.txt`).catch((error) => this.#fail(error));
    this.element = h('div', { class: 'output' }, this.#cut, this.#text, h('footer', {}, this.#state, h('button', { click: download }, 'Download')));
    persist((connected) => this.#follow(`${path}?${new URLSearchParams({ ...query, follow: 'true' })}`, signal, connected), signal)
      .catch((error) => this.#fail(error));
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#state.className = 'alert';
    this.#state.textContent = messageOf(error);
  }

  /** A text cannot be resumed, so each connection starts it again. @param {string} path @param {AbortSignal} signal @param {() => void} connected */
  async #follow(path, signal, connected) {
    const response = await request(path, { signal }).catch((error) => {
      // The banner about it is out of sight behind a dialog.
      if (error instanceof Failure) this.#state.textContent = error.message;
      throw error;
    });
    connected();
    [this.#waiting, this.#unfinished, this.#state.textContent] = [[], '', 'Following…'];
    this.#blocks.replaceChildren();
    const linesOf = lineSplitter();
    let empty = true;
    await readText(response, (text) => {
      const lines = linesOf(text);
      empty = false;
      this.#unfinished = lines.length > 0 ? text.slice(text.lastIndexOf('\n') + 1) : this.#unfinished + text;
      for (const line of lines) this.#waiting.push(shorten(line));
      if (this.#waiting.length > 2 * mostBlocks * linesPerBlock) this.#waiting.splice(0, (mostBlocks - 1) * linesPerBlock);
      this.#redraw();
    });
    this.#state.textContent = empty ? 'Nothing was printed.' : 'End of output.';
  }

  #draw() {
    const text = this.#text;
    const following = text.scrollHeight - text.scrollTop - text.clientHeight < 40;
    let block = this.#blocks.lastElementChild;
    for (const line of this.#waiting.splice(0)) {
      if (!block || block.childElementCount >= linesPerBlock) block = this.#blocks.appendChild(h('div', { class: 'block' }));
      block.append(h('span', { class: this.classOf?.(line) }, `${line}\n`));
    }
    while (this.#blocks.childElementCount > mostBlocks) {
      this.#blocks.firstElementChild?.remove();
      this.#cut.hidden = false;
    }
    this.#lastLine.textContent = shorten(this.#unfinished);
    if (following) text.scrollTop = text.scrollHeight;
  }

  /** A plain link could not carry the token. @param {string} path @param {string} name */
  async #download(path, name) {
    const href = URL.createObjectURL(await (await request(path)).blob());
    h('a', { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
