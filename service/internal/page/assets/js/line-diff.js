// Compares two texts by line.

/** @typedef {{mark: ' ' | '-' | '+' | '@', text: string}} Line */

const context = 3;
/** Past this many pairs of lines, all between the first and the last difference counts as replaced. */
const mostPairs = 4_000_000;

/** @param {string} text */
function linesOf(text) {
  const lines = text.split('\n');
  const last = lines.pop();
  return last ? [...lines, `${last}\n\\ No newline at end of file`] : lines;
}

/** @param {Line['mark']} mark @param {string[]} texts @returns {Line[]} */
const marked = (mark, texts) => texts.map((text) => ({ mark, text }));

/** Follows a longest common subsequence. @param {string[]} before @param {string[]} after @returns {Line[]} */
function edits(before, after) {
  if (before.length * after.length > mostPairs) return [...marked('-', before), ...marked('+', after)];
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      common[i][j] = before[i] === after[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let [i, j] = [0, 0];
  while (i < before.length && j < after.length) {
    if (before[i] === after[j]) {
      lines.push({ mark: ' ', text: before[i++] });
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) {
      lines.push({ mark: '-', text: before[i++] });
    } else {
      lines.push({ mark: '+', text: after[j++] });
    }
  }
  return [...lines, ...marked('-', before.slice(i)), ...marked('+', after.slice(j))];
}

/** Keeps the changes and the lines near them, and says where each stretch starts. @param {Line[]} lines */
function hunks(lines) {
  /** @type {Line[]} */
  const kept = [];
  let [number, apart] = [1, true];
  lines.forEach((line, i) => {
    const near = lines.slice(Math.max(0, i - context), i + context + 1).some(({ mark }) => mark !== ' ');
    if (near && apart) kept.push({ mark: '@', text: `line ${number}` });
    if (near) kept.push(line);
    apart = !near;
    if (line.mark !== '-') number++;
  });
  return kept;
}

/** @param {string} beforeText @param {string} afterText */
export function compare(beforeText, afterText) {
  const [before, after] = [linesOf(beforeText), linesOf(afterText)];
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return hunks([
    ...marked(' ', before.slice(0, head)),
    ...edits(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...marked(' ', after.slice(after.length - tail)),
  ]);
}
