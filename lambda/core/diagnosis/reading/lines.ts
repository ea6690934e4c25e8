import { hasColours, stripColours } from './normalise.js';

// Of a longer line only the start and the end are read: errors say where first, and why last.
const HEAD = 3000;
const TAIL = 1000;
const CARRIAGE_RETURN = 13;

function shorten(line: string): string {
  // Whole words only, so that no secret is parted from the name that gives it away.
  const [head, tail] = [line.slice(0, HEAD), line.slice(-TAIL)];
  return `${head.slice(0, head.lastIndexOf(' ') + 1)}…${tail.includes(' ') ? tail.slice(tail.indexOf(' ')) : ''}`;
}

/**
 * Turns chunks, cut anywhere, into lines of bounded length and without colours. Each chunk is searched at once, which
 * is faster than line by line; a line that is cut or changed is left unsearched.
 */
export function splitLines(
  keywords: { placesIn(text: string): number[] },
  reader: { take(line: string, hasKeyword?: boolean): void },
): { write(text: string): void; end(): void } {
  let rest = '';
  const emit = (line: string, mayHaveColours = true, hasKeyword?: boolean): void => {
    const whole = line !== '' && line.charCodeAt(line.length - 1) === CARRIAGE_RETURN ? line.slice(0, -1) : line;
    const short = whole.length > HEAD + TAIL ? shorten(whole) : whole;
    const plain = mayHaveColours ? stripColours(short) : short;
    reader.take(plain, plain === whole ? hasKeyword : undefined);
  };
  return {
    write(text) {
      const places = keywords.placesIn(text).concat(text.length);
      const coloured = hasColours(text);
      let [start, passed] = [0, 0];
      for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
        const hasKeyword = (places[passed] as number) <= end;
        if (hasKeyword) passed++;
        if (rest === '') emit(text.slice(start, end), coloured, hasKeyword);
        else emit(rest + text.slice(start, end));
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
