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
    // curl hides a refusal's body, so a geo-block shows there as a plain 403.
    const shown = cause === 'artifact-geo-blocked' ? 'artifact-forbidden' : cause;
    expect(found.confidence === 'high' ? found.cause : shown).toBe(shown);
  });
});

describe("the collector's reply", () => {
  const section = (boot: string, name: string) => load(boot).sources.find((each) => each.name === name)?.text ?? '';

  it.each([
    ['emergency-mode', 'boot-failure'],
    ['api-drops-packets', 'api-unreachable'],
    ['geo-blocked', 'artifact-geo-blocked'],
    ['name-mismatch-verbose', 'node-name-mismatch'],
  ])('is enough to explain %s', (boot, cause) => {
    expect(diagnose(load(boot)).cause).toBe(cause);
  });

  it('has nothing on a download that the boot did without', () => {
    expect(section('optional-404-then-token', 'cloud-init-output')).toContain('error: 404');
    expect(section('optional-404-then-token', 'probe')).not.toContain('download');
  });
});
