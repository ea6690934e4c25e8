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
 * Turns chunks, cut anywhere, into lines of bounded length. Each chunk is searched for keywords at once, which is
 * faster than line by line; a line that is cut or shortened is left unsearched.
 */
export function splitLines(
  keywords: { placesIn(text: string): number[] },
  reader: { take(line: string, hasKeyword?: boolean): void },
): { write(text: string): void; end(): void } {
  let rest = '';
  const emit = (line: string, hasKeyword?: boolean): void => {
    const whole = line !== '' && line.charCodeAt(line.length - 1) === CARRIAGE_RETURN ? line.slice(0, -1) : line;
    if (whole.length > HEAD + TAIL) reader.take(shorten(whole));
    else reader.take(whole, hasKeyword);
  };
  return {
    write(text) {
      const places = keywords.placesIn(text).concat(text.length);
      let [start, passed] = [0, 0];
      for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
        const hasKeyword = (places[passed] as number) <= end;
        if (hasKeyword) passed++;
        emit(rest + text.slice(start, end), rest === '' ? hasKeyword : undefined);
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
