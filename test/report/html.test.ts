import { Excerpts } from '../../lambda/core/report/excerpts.js';
import { renderReport } from '../../lambda/core/report/html.js';
import { fc } from '../support/fuzz.js';
import { bundle, diagnosis, incident, numberedLog } from './samples.js';

const lineNumbers = (page) => [...page.matchAll(/<div data-line="(\d+)"/g)].map(([, number]) => Number(number));
const sections = (page) => [...page.matchAll(/<section id="([\w-]+)"/g)].map(([, id]) => id);
const citing = (source, line, text = 'the proof') => diagnosis({ evidence: [{ source, line, text }], stages: [] });

describe('the report', () => {
  it('shows all of a bundle, the answer first and the logs last', () => {
    expect(sections(renderReport(bundle())).join(' ')).toBe(
      'evidence next-steps changes timeline checks gaps alternatives logs',
    );
  });

  it('needs only a diagnosis and sources, and leaves out empty sections', () => {
    const page = renderReport({ diagnosis: diagnosis({ evidence: [], alternatives: [] }), sources: [] });
    expect(sections(page)).toEqual(['next-steps', 'logs']);
    expect(page).toContain('No log was collected.');
    expect(page).not.toMatch(/undefined|null|false|NaN/);
  });

  it('puts the timeline in order, counted from its first event', () => {
    expect(renderReport(bundle())).toMatch(/\+0s.*Launched.*\+2m5s.*Console saved.*\+8m.*Grace ended/);
  });

  it('lists failed checks first, and tells a suspect from a proof', () => {
    expect(renderReport(bundle())).toMatch(/suspect.*Free addresses.*not checked.*Route out.*1 check passed/);
  });

  it('does not present the lines of an unknown cause as evidence', () => {
    const page = renderReport({ ...bundle(), diagnosis: diagnosis({ cause: 'unknown' }) });
    expect(page).toContain('<h2>Most suspicious lines</h2>');
  });

  it("titles a user's own cause by its id", () => {
    const page = renderReport({ ...bundle(), diagnosis: diagnosis({ cause: 'vault-login-failed' }) });
    expect(page).toContain('<h1>vault-login-failed</h1>');
  });

  it('says what joinwatch did in an incident, and that an unproven fix is unproven', () => {
    const page = renderReport({ ...bundle(), incident: { ...incident(), kind: 'resolved', resolution: 'unproven' } });
    expect(page).toContain('resolved, fix unproven');
    expect(page).toContain('<b>Not replaced: 1</b> <code>budget</code>');
    expect(page).toContain('1 of 4 instances');
  });

  it.each(['joinwatch explain unknown', 'javascript:alert(1)'])('does not link the runbook %s', (runbook) => {
    expect(renderReport({ ...bundle(), diagnosis: diagnosis({ runbook }) })).toContain(`<code>${runbook}</code>`);
  });
});

describe("the report's logs", () => {
  it('keep the head, the tail and the lines around a citation of a long log, and count the rest', () => {
    const sources = [{ name: 'big', text: numberedLog(100_000, { 50_000: 'the proof' }) }];
    const page = renderReport({ diagnosis: citing('big', 50_000), sources });
    const omitted = [...page.matchAll(/([\d,]+) lines left out/g)].map(([, count]) => Number(count.replace(',', '')));
    expect(lineNumbers(page)).toEqual(expect.arrayContaining([1, 49_950, 50_000, 50_050, 100_000]));
    expect(omitted).toHaveLength(2);
    expect(lineNumbers(page).length + omitted[0] + omitted[1]).toBe(100_000);
  });

  it('stay under 2 MB with many logs of long lines, and keep the cited one', () => {
    const text = `${'word '.repeat(600)}\n`.repeat(60);
    const sources = Array.from({ length: 500 }, (_, index) => ({ name: `log ${index}`, text }));
    const page = renderReport({ diagnosis: citing('log 499', 30), sources });
    expect(page.length).toBeLessThan(2_000_000);
    expect(page).toContain('<b>log 499</b>');
    expect(page).toContain('id="log1-30" class="proof"');
    expect(page).toContain('460 more logs');
  });

  it('number excerpts truly, and fill in a cited line that they lack', () => {
    const sources = [
      Object.assign(new Excerpts('big'), {
        lineCount: 9000,
        lines: new Map([
          [8999, 'last but one'],
          [9000, 'last'],
        ]),
      }),
    ];
    const page = renderReport({ diagnosis: citing('big', 70), sources });
    expect(lineNumbers(page)).toEqual([70, 8999, 9000]);
    expect(page).toContain('<mark>the proof</mark>');
  });

  it('mark a line once when two logs share a name', () => {
    const source = () => ({ name: 'twin', text: 'one\ntwo\n' });
    expect(renderReport({ diagnosis: citing('twin', 2), sources: [source(), source()] }).match(/<mark>/g)).toHaveLength(
      1,
    );
  });

  it('link no citation whose log is absent', () => {
    expect(renderReport({ diagnosis: citing('gone', 2), sources: [] })).not.toContain('href="#');
  });

  it('are redacted, also where a window starts inside a private key or a colour code splits a token', () => {
    const body = 'MIIEowIBAAKCAQEAx7Qm0sample0only0bm90IGEgcmVhbCBrZXk0a1b2c3d4e5f6';
    const key = ['-----BEGIN RSA PRIVATE KEY-----', ...Array(20).fill(body), '-----END RSA PRIVATE KEY-----'].join(
      '\n',
    );
    const text = `${numberedLog(2000)}${key}\n${numberedLog(590)}--token abcdef.01234567\x1b[0m89abcdef\n`;
    const page = renderReport({ diagnosis: diagnosis(), sources: [{ name: 'user-data', text }] });
    expect(lineNumbers(page)).toContain(2020);
    expect(page).not.toContain(body);
    expect(page).not.toContain('89abcdef');
  });

  it('are excerpted alike wherever the chunks are cut', () => {
    const chunk = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 12 });
    fc.assert(
      fc.property(fc.array(chunk), (chunks) => {
        const writer = new Excerpts('log');
        chunks.forEach((text) => writer.write(text));
        const lines = chunks.join('').split('\n');
        if (lines.at(-1) === '') lines.pop();
        writer.end();
        expect([writer.lineCount, [...writer.lines.values()]]).toEqual([lines.length, lines]);
      }),
    );
  });
});
