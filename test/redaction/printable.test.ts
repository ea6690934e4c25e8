import { printable } from '../../lambda/core/util/printable.js';
import { fc } from '../support/fuzz.js';

it.each([
  ['colours', '\x1b[0;32m  OK  \x1b[0m', '  OK  '],
  ['cursor moves', 'a\x1b[2J\x1b[?25l\x9b1Ab\x1bc', 'ab'],
  ['a window title and a link', '\x1b]0;title\x07a\x1b]8;;https://example.com\x1b\\b', 'ab'],
  ['carriage returns, bells and backspaces', 'a\r\n\x07\bb', 'a\nb'],
  ['marks that reorder text', 'a\u202eb\u2066c', 'abc'],
  ['only the ESC of a sequence that never ends', '\x1b]0;a\nb\x07', ']0;a\nb'],
])('drops %s', (_name, text, expected) => {
  expect(printable(text)).toBe(expected);
});

it('keeps tabs and every script', () => {
  expect(printable('a\tü 日本 ✓ 🚀')).toBe('a\tü 日本 ✓ 🚀');
});

it('leaves no control character, and every line feed', () => {
  const unit = fc.oneof(fc.constantFrom(...'\x1b\x9b\x07[]m;\n\r\\'), fc.string({ unit: 'binary', maxLength: 2 }));
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(printable(text)).not.toMatch(/(?![\n\t])\p{Cc}/u);
      expect(printable(text).split('\n')).toHaveLength(text.split('\n').length);
    }),
  );
});
