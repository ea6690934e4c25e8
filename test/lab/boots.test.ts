// The diagnosis on the lab's recorded boots, as the responder gets them: the console, and the collector's reply.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';

const FIXTURES = new URL('fixtures/', import.meta.url);

function load(name: string) {
  const file = (path: string) => new URL(`${name}/${path}`, FIXTURES);
  const screen = { name: 'console', text: gunzipSync(readFileSync(file('console.log.gz'))).toString() };
  const reply = existsSync(file('collector.out')) ? readFileSync(file('collector.out'), 'utf8') : null;
  const sources = reply ? readCollectorReply(reply).sources : [];
  const { cause, nodes } = JSON.parse(readFileSync(file('truth.json'), 'utf8'));
  return { cause, nodes, screen, sources };
}

describe.each(readdirSync(FIXTURES))('%s', (name) => {
  const { cause, nodes, screen, sources } = load(name);

  it(`is ${cause}`, () => {
    expect(diagnose({ sources: [screen, ...sources] })).toMatchObject({ cause, registered: nodes.length > 0 });
  });

  it('is nothing else at high confidence from its console alone', () => {
    const found = diagnose({ sources: [screen] });
    expect(found.confidence === 'high' ? found.cause : cause).toBe(cause);
  });
});
