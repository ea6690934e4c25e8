import { existsSync, readdirSync } from 'node:fs';
import { CAUSES, DEFINITIONS, findCause, runbookFor } from '../../lambda/core/diagnosis/catalogue.js';
import { TABLE } from '../../lambda/core/diagnosis/transport/table.js';
import { STAGES } from '../../lambda/core/diagnosis/types.js';
import { MARKS } from '../../lambda/core/diagnosis/marks.js';
import { FIXTURES } from './fixtures.js';

const RUNBOOKS = new URL('../../docs/runbooks/', import.meta.url);
const ids = CAUSES.map(({ id }) => id);
const undefinedAmong = (names) => [...new Set(names)].filter((name) => !ids.includes(name));

describe.each(ids)('%s', (id) => {
  const fixtures = FIXTURES.filter(({ cause }) => cause === id);

  test('has a runbook', () => {
    expect(existsSync(new URL(`${id}.md`, RUNBOOKS))).toBe(true);
  });

  test('has at least two logs that match it, and a near miss with another answer', () => {
    expect(fixtures.filter(({ nearMiss }) => !nearMiss).length).toBeGreaterThanOrEqual(2);
    expect(fixtures.some(({ nearMiss, expected }) => nearMiss && expected !== id)).toBe(true);
  });
});

test('every runbook and fixture has a definition', () => {
  const runbooks = readdirSync(RUNBOOKS).filter((file) => file !== 'README.md');
  expect(undefinedAmong(runbooks.map((file) => file.replace(/\.md$/, '')))).toEqual([]);
  expect(undefinedAmong(FIXTURES.flatMap(({ cause, expected }) => [cause, expected]))).toEqual([]);
});

test('every cause that a definition, a mark or the table names is defined', () => {
  const named = [
    ...DEFINITIONS.flatMap(({ yieldsTo = [] }) => yieldsTo),
    ...MARKS.flatMap(({ cancels = [], doubts = [] }) => [...cancels, ...doubts]),
    ...Object.values(TABLE).flatMap((row) => Object.values(row).map(({ cause }) => cause)),
  ];
  expect(undefinedAmong(named)).toEqual([]);
});

test('ids are unique, and definitions are in the order of their stages', () => {
  expect(new Set(ids).size).toBe(ids.length);
  const stages = DEFINITIONS.map(({ stage }) => STAGES.indexOf(stage));
  expect(stages).toEqual(stages.toSorted());
});

test('no two causes yield to each other', () => {
  const pairs = DEFINITIONS.flatMap(({ id, yieldsTo = [] }) => yieldsTo.map((deeper) => `${id} ${deeper}`));
  expect(pairs.filter((pair) => pairs.includes(pair.split(' ').reverse().join(' ')))).toEqual([]);
});

test('every cause has a summary that needs no particular value', () => {
  expect(DEFINITIONS.filter(({ summaries }) => /\{(?!detail\})/.test(summaries.at(-1))).map(({ id }) => id)).toEqual(
    [],
  );
});

test('only these causes allow a replacement', () => {
  const allowing = (replace) =>
    CAUSES.filter((cause) => cause.replace === replace)
      .map(({ id }) => id)
      .sort();
  expect(allowing('yes')).toEqual(['instance-impaired']);
  expect(allowing('address')).toEqual(['artifact-geo-blocked']);
  expect(allowing('address-and-sibling')).toEqual(['artifact-forbidden']);
  expect(allowing('sibling')).toEqual([
    ...['artifact-checksum-mismatch', 'artifact-unreachable', 'aws-api-throttled', 'boot-failure', 'clock-skew'],
    ...['imds-unreachable', 'instance-credentials-missing', 'network-down', 'package-install-failed'],
  ]);
});

test('finds a cause by its id', () => {
  expect(findCause('disk-full')).toMatchObject({ stage: 'boot', title: 'Disk full' });
  expect(findCause('constructor')).toBeUndefined();
});

test('a runbook is a URL under the base, or else the command that prints it', () => {
  expect(runbookFor('disk-full', {})).toBe('joinwatch explain disk-full');
  expect(runbookFor('disk-full', { runbookBaseUrl: 'https://wiki.example.com/rb/' })).toBe(
    'https://wiki.example.com/rb/disk-full.md',
  );
});
