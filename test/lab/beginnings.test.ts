// A console is often read while the machine is still starting.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { findCause, findDefinition } from '../../lambda/core/diagnosis/catalogue.js';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';

const FIXTURES = new URL('fixtures/', import.meta.url);

test.each(readdirSync(FIXTURES))('no beginning of the console of %s is confidently wrong', (name) => {
  const read = (file) => readFileSync(new URL(`${name}/${file}`, FIXTURES));
  const truth = JSON.parse(read('truth.json').toString());
  const lines = gunzipSync(read('console.log.gz')).toString().split('\n');
  const ends = lines.flatMap((line, index) => (/err|fail|unable|not|^E: /i.test(line) ? [index + 1] : []));
  const wrong = [...ends, lines.length].filter((end) => {
    const { cause, confidence, fatal } = diagnose({ sources: [{ name, text: lines.slice(0, end).join('\n') }] });
    if (fatal && truth.nodes.length > 0) return true;
    const isActedOn = confidence === 'high' || (confidence === 'medium' && findCause(cause).replace !== 'no');
    // Without the collector's probe, a geo-block is a plain refusal.
    const isVaguerForm = confidence !== 'high' && findDefinition(cause)?.yieldsTo?.includes(truth.cause);
    return isActedOn && cause !== truth.cause && !isVaguerForm;
  });
  expect(wrong.map((end) => lines[end - 1])).toEqual([]);
});
