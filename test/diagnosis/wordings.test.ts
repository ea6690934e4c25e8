import { MARKS } from '../../lambda/core/diagnosis/marks.js';
import { FAILURES } from '../../lambda/core/diagnosis/transport/failures.js';
import { targetOf, TARGETS } from '../../lambda/core/diagnosis/transport/targets.js';
import { matchLine } from './examples.js';

test.each(MARKS.filter(({ examples }) => examples))(
  'the mark $name has an example for each pattern',
  ({ patterns, examples }) => {
    expect(patterns.filter((pattern) => !examples.some((line) => matchLine(pattern, line)))).toEqual([]);
    expect(examples.filter((line) => !patterns.some((pattern) => matchLine(pattern, line)))).toEqual([]);
  },
);

test.each(FAILURES)('each example of the failure $kind is read as that, and no earlier one', ({ kind, examples }) => {
  const kindOf = (line) => FAILURES.find(({ pattern }) => matchLine(pattern, line))?.kind;
  expect(examples.filter((line) => kindOf(line) !== kind)).toEqual([]);
});

test.each(TARGETS)(
  'each example of the target %s is read as that, and no earlier one',
  (target, _pattern, examples) => {
    expect(examples.filter((line) => targetOf(line) !== target)).toEqual([]);
  },
);
