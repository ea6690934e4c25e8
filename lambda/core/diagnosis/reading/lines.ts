// Of a longer line only the start and the end are read: errors say where first, and why last.
const HEAD = 3000;
const TAIL = 1000;
const CARRIAGE_RETURN = 13;

function shorten(line: string): string {
  if (line.length <= HEAD + TAIL) return line;
  // Whole words only, so that no secret is parted from the name that gives it away.
  const [head, tail] = [line.slice(0, HEAD), line.slice(-TAIL)];
  return `${head.slice(0, head.lastIndexOf(' ') + 1)}…${tail.includes(' ') ? tail.slice(tail.indexOf(' ')) : ''}`;
}

/** Turns chunks, cut anywhere, into lines of bounded length. */
export function splitLines(onLine: (line: string) => void): { write(text: string): void; end(): void } {
  let rest = '';
  const emit = (line: string): void =>
    onLine(shorten(line.charCodeAt(line.length - 1) === CARRIAGE_RETURN ? line.slice(0, -1) : line));
  return {
    write(text) {
      let start = 0;
      for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
        emit(rest + text.slice(start, end));
        rest = '';
        start = end + 1;
      }
      rest += text.slice(start);
      if (rest.length > 2 * (HEAD + TAIL)) rest = rest.slice(0, HEAD) + rest.slice(-2 * TAIL);
    },
    end() {
      if (rest !== '') emit(rest);
      rest = '';
    },
  };
}
