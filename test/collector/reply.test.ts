import { readFileSync } from 'node:fs';
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { isCollectorReply, readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import { fc } from '../support/fuzz.js';

const log = (count, seed = '') =>
  Array.from({ length: count }, (_, n) => `${createHash('md5').update(`${seed}${n}`).digest('hex')}\n`).join('');
const packed = (name, text) => `@section ${name} gzip\n${gzipSync(text).toString('base64').replace(/.{76}/g, '$&\n')}`;
const reply = (...parts) => ['@joinwatch-collector 1', ...parts, '@end', ''].join('\n');

const KUBELET = { name: 'kubelet', text: log(200) };
const HOST = { name: 'host', text: 'host name: a\n@end\n' };
const WHOLE = reply(packed('kubelet', KUBELET.text), '@section host text', '|host name: a', '|@end');

describe('readCollectorReply', () => {
  it('reads packed sections, text sections and gaps', () => {
    expect(readCollectorReply(WHOLE)).toEqual({ sources: [KUBELET, HOST], gaps: [] });
    expect(readCollectorReply(reply('@gap etcd|It timed out.|Try again.')).gaps).toEqual([
      { source: 'etcd', why: 'It timed out.', advice: 'Try again.' },
    ]);
  });

  it.each([
    ['CRLF', WHOLE.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\ufeff${WHOLE}`],
    ['a banner and a prompt', `Authorized use only\n[sudo] password for admin: ${WHOLE}Connection closed.\n`],
    ['a warning inside each section', WHOLE.replace(/(gzip|text)\n.*\n/g, '$&sudo: unable to resolve host\n')],
  ])('reads through %s', (_, text) => {
    expect(isCollectorReply(text.slice(0, 200))).toBe(true);
    expect(readCollectorReply(text)).toEqual({ sources: [KUBELET, HOST], gaps: [] });
  });

  it('gives the start of a reply that is cut anywhere, and says that it was cut', () => {
    for (let length = 400; length < WHOLE.length - 5; length += 37) {
      const { sources, gaps } = readCollectorReply(WHOLE.slice(0, length));
      expect(KUBELET.text.startsWith(sources[0].text)).toBe(true);
      expect(sources[0].text.length).toBeGreaterThan(length - 200);
      expect(gaps.at(-1).why).toContain('cut short');
    }
  });

  it('uses a damaged section up to the damage, and the next one whole', () => {
    const { sources, gaps } = readCollectorReply(`${WHOLE.slice(0, 2500)}???${WHOLE.slice(2503)}`);
    expect(KUBELET.text.startsWith(sources[0].text)).toBe(true);
    expect(sources[0].text.length).toBeGreaterThan(2000);
    expect(sources[1]).toEqual(HOST);
    expect(gaps.map((gap) => gap.source)).toEqual(['kubelet']);
  });

  it('keeps the text of a section whose checksum is wrong, with a gap', () => {
    const data = gzipSync(KUBELET.text);
    data[data.length - 6] ^= 1;
    const { sources, gaps } = readCollectorReply(reply('@section kubelet gzip', data.toString('base64')));
    expect(sources).toEqual([KUBELET]);
    expect(gaps).toHaveLength(1);
  });

  it('does not give one log the lines under a damaged heading', () => {
    const { sources, gaps } = readCollectorReply(reply('@section a text', '|one', '@sec#ion b text', '|two'));
    expect(sources).toEqual([{ name: 'a', text: 'one\n' }]);
    expect(gaps[0].why).toContain('damaged heading');
  });

  it('bounds what a section unpacks to, and the number of sections', () => {
    const bomb = readCollectorReply(reply(packed('bomb', Buffer.alloc(20_000_000, 'line\n'))));
    expect(bomb.sources[0].text.length).toBeLessThanOrEqual(256 * 1024);
    expect(bomb.sources[0].text.length).toBeGreaterThan(200_000);
    expect(bomb.gaps[0].why).toContain('too large');
    const many = readCollectorReply(reply(...Array(500).fill('@section a text\n|x')));
    expect(many.sources).toHaveLength(64);
    expect(many.gaps).toHaveLength(1);
  });

  it('keeps the spare copy of a registration only when its log lost the line', () => {
    const names = (text) =>
      readCollectorReply(reply('@section registration text', '|registered', packed('kubelet', text))).sources.map(
        (source) => source.name,
      );
    expect(names('registered\n')).toEqual(['kubelet']);
    expect(names('other\n')).toEqual(['registration', 'kubelet']);
  });

  it.each([
    ['', 'printed nothing'],
    ['sh: permission denied', 'not a collector reply'],
  ])('turns %j into a gap', (text, why) => {
    expect(isCollectorReply(text)).toBe(false);
    expect(readCollectorReply(text)).toEqual({
      sources: [],
      gaps: [expect.objectContaining({ why: expect.stringContaining(why) })],
    });
  });

  it('never passes damage to a packed section off as the log', () => {
    const [start, end] = [WHOLE.indexOf('H4sI'), WHOLE.indexOf('\n@section host')];
    fc.assert(
      fc.property(fc.integer({ min: start, max: end - 1 }), fc.string({ maxLength: 20 }), (at, damage) => {
        const { sources, gaps } = readCollectorReply(WHOLE.slice(0, at) + damage + WHOLE.slice(at + 1));
        expect(gaps.length > 0 || sources[0].text === KUBELET.text).toBe(true);
      }),
    );
  });
});

describe('writeCollectorReply', () => {
  it('passes logs that fit unchanged', () => {
    expect(readCollectorReply(writeCollectorReply([KUBELET, HOST]))).toEqual({ sources: [KUBELET, HOST], gaps: [] });
  });

  it('fits long logs into the limit, and keeps their ends and a registration', () => {
    const text = `first\n${log(5000)}Successfully registered node\n${log(5000, 'b')}last\n`;
    const written = writeCollectorReply([{ name: 'kubelet', text }, KUBELET]);
    const { sources, gaps } = readCollectorReply(written);
    expect(written.length).toBeLessThanOrEqual(24_000);
    expect(gaps).toEqual([]);
    expect(sources[0].text).toMatch(/^first\n.*Successfully registered node\n.*last\n$/s);
    expect(sources[1]).toEqual(KUBELET);
  });
});

it("reads the first release's reply from a real machine, which filled it", () => {
  const reply = readFileSync(new URL('fixtures/first-release.out', import.meta.url), 'utf8');
  const { sources, gaps } = readCollectorReply(reply);
  expect(gaps).toEqual([]);
  expect(sources.map(({ name }) => name).join(' ')).toBe(
    'probe host kubelet cloud-init-output user-data cloud-init containerd kernel',
  );
  expect(sources[2].text).toContain('Successfully registered node');
});
