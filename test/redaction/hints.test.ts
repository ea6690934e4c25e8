import { findHints, HINT } from '../../lambda/core/util/redaction/hints.js';
import { fc } from '../support/fuzz.js';

const WORDS = HINT.source.replace('[a-z]', 'p').split('|');
const linesFound = (text) => new Set(findHints(text).map((place) => text.slice(0, place).split('\n').length - 1));

test.each(WORDS)('"%s" is found at every place, in either case', (word) => {
  for (const before of ['', 'x', 'xx', 'xxx', 'xxxx']) {
    for (const written of [word, word.toUpperCase()]) {
      expect(linesFound(`${before}${written}\nplain\n${written}\n${written}`)).toEqual(new Set([0, 2, 3]));
    }
  }
});

test('the quick search finds just the lines that the pattern matches', () => {
  const piece = fc.oneof(
    fc.constantFrom(...WORDS, ...WORDS.map((word) => word.slice(0, -1))),
    fc.constant('\n'),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { size: 'medium' }), (pieces) => {
      const text = pieces.join('');
      const expected = text.split('\n').flatMap((line, number) => (HINT.test(line) ? number : []));
      expect(linesFound(text)).toEqual(new Set(expected));
    }),
  );
});
