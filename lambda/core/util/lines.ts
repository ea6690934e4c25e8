// Breaks prose into lines.

/** A `command` counts as one word, so that it can be pasted. */
export function wordsOf(text: string): string[] {
  return text.match(/(?:`[^`]+`|\S)+/g) ?? [];
}

/** A word longer than `width` gets a line of its own. */
export function fillLines(words: string[], width: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last === undefined || last.length + 1 + word.length > width) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines;
}
