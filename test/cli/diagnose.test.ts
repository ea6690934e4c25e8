import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { diagnose, redact, type Facts } from '../../lambda/index.js';
import { cut, file, folder, tar, zip } from '../input/support.js';
import { SECRETS } from '../redaction/examples.js';
import { joinwatch } from '../support/cli.js';
import { fc } from '../support/fuzz.js';

const FAULT =
  'E0304 10:00:02.000000     812 kubelet.go:1511] "Failed to start ContainerManager" err="mkdir /var/lib/kubelet/pods: no space left on device"';
const FILLER = 'I0304 10:00:01.000000     812 server.go:467] "Kubelet version" kubeletVersion="v1.31.2"\n';
const FAILED = `${FILLER}${FILLER}${FAULT}\n`;
const HEALTHY = `${FILLER}I0304 10:00:03.000000     812 kubelet_node_status.go:76] "Successfully registered node" node="node-a"
I0304 10:00:09.000000     812 kubelet_node_status.go:497] "Fast updating node status as it just became ready"\n`;

async function diagnosed(args: string[], setting = {}) {
  const result = await joinwatch(['diagnose', ...args, '--json'], setting);
  return { ...result, diagnosis: JSON.parse(result.stdout) };
}

it('prints exactly the diagnosis as JSON, and exits 1 on a fault', async () => {
  const { code, stderr, diagnosis } = await diagnosed([file(FAILED)]);
  expect(diagnosis).toEqual(diagnose({ sources: [{ name: 'node.log', text: FAILED }] }));
  expect([code, stderr, diagnosis.cause]).toEqual([1, '', 'disk-full']);
});

it('exits 0 only when the logs show success', async () => {
  expect(await diagnosed([file(HEALTHY)])).toMatchObject({ code: 0, diagnosis: { cause: 'none' } });
  expect(await diagnosed([file(FILLER)])).toMatchObject({ code: 1, diagnosis: { cause: 'unknown' } });
});

it('shows a person the cause, the failed stage, the line and the runbook', async () => {
  const { stdout } = await joinwatch(['diagnose', file(FAILED)]);
  expect(stdout).toMatch(/^✗ [^]*disk-full[^]*Stages\n.*✗ \w+[^]*node\.log:3\n.*no space left[^]*Next steps\n {2}1\. /);
  expect(stdout).toContain('joinwatch explain disk-full');
});

const journalEntry = (MESSAGE: string) =>
  JSON.stringify({ __REALTIME_TIMESTAMP: '1741082400000000', SYSLOG_IDENTIFIER: 'kubelet', MESSAGE });

it.each<[string, () => string | Buffer | Promise<Buffer>]>([
  ['CRLF and UTF-16', () => Buffer.from(`\ufeff${FAILED.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['colours', () => FAILED.replace('no space', '\x1b[1;31mno\x1b[0m space')],
  ['a Markdown fence', () => `Help!\n\`\`\`\n${FAULT}\n\`\`\`\n`],
  ['console JSON', () => JSON.stringify({ InstanceId: 'i-1', Output: Buffer.from(FAILED).toString('base64') })],
  ['journal JSON', () => FAILED.split('\n').map(journalEntry).join('\n')],
  ["the collector's reply", () => `Welcome\n${writeCollectorReply([{ name: 'kubelet', text: FAILED }])}`],
  ['a tarball', async () => gzipSync(await tar({ './kubelet/kubelet.log': FAILED }))],
  ['a zip', () => zip({ 'kubelet.log': FAILED })],
])('finds the same cause on the same line in %s', async (_name, make) => {
  const { diagnosis } = await diagnosed(['-'], { stdin: await make() });
  expect(diagnosis).toMatchObject({ cause: 'disk-full', evidence: [{ line: 3 }] });
});

it("takes no script's text in a folder for evidence", async () => {
  const { diagnosis } = await diagnosed([folder({ 'kubelet.log': HEALTHY, 'zz-setup.sh': FAILED })]);
  expect(diagnosis.cause).toBe('none');
});

it("does not let one machine's success hide another's failure", async () => {
  const dump = folder({
    '10.0.0.1/journal.log': HEALTHY,
    '10.0.0.2/journal.log': FAILED,
    '10.0.0.3/journal.log': HEALTHY,
  });
  const { code, stdout } = await joinwatch(['diagnose', dump]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/10\.0\.0\.2 +disk-full +\(shown\)\n +10\.0\.0\.1 +none\n +10\.0\.0\.3 +none/);
});

it('names a cause in a truncated archive with a warning, but calls no such archive healthy', async () => {
  const truncated = (text: string) => file(gzipSync(text).subarray(0, -4));
  const failed = await diagnosed([truncated(FAILED)]);
  expect([failed.diagnosis.cause, failed.stderr]).toEqual(['disk-full', expect.stringContaining('truncated')]);
  const healthy = await joinwatch(['diagnose', truncated(HEALTHY)]);
  expect(healthy).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining('truncated') });
});

it("uses the configuration's rules and runbook address", async () => {
  const config = file(
    `clusters: [{ name: prod }]
runbookBaseUrl: https://wiki.example.com/runbooks
rules: [{ id: vault-sealed, pattern: "vault is sealed", summary: "Vault is sealed." }]`,
    'joinwatch.yaml',
  );
  expect((await diagnosed([file('setup: vault is sealed\n'), '--config', config])).diagnosis.cause).toBe(
    'vault-sealed',
  );
  const { diagnosis } = await diagnosed([file(FAILED), '--config', config]);
  expect(diagnosis.runbook).toBe('https://wiki.example.com/runbooks/disk-full.md');
});

it('shows neither secrets nor control characters', async () => {
  const log = file(`${FAULT} password=hunter2 \x1b]0;owned\x07\x9b2J\u202e\n`, 'a\x1b[2J.log');
  const page = join(folder(), 'report.html');
  for (const flags of [[], ['--json'], ['--html', page]]) {
    const { stdout } = await joinwatch(['diagnose', log, ...flags]);
    expect(stdout).toContain('password=REDACTED');
    expect(stdout).not.toMatch(/hunter2|(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
  }
  expect(readFileSync(page, 'utf8')).not.toContain('hunter2');
});

it('gives the same diagnosis for a log and for its redacted copy', () => {
  const secretLine = fc
    .constantFrom(...SECRETS)
    .chain(([template, secrets]) => secrets.map((secret) => template.split('§').join(secret)));
  const verdict = (text: string) => {
    const { cause, confidence, evidence } = diagnose({ sources: [{ name: 'log', text }] });
    return { cause, confidence, line: evidence[0]?.line };
  };
  fc.assert(
    fc.property(fc.array(fc.oneof(secretLine, fc.constantFrom(FAULT, HEALTHY)), { minLength: 1 }), (lines) => {
      expect(verdict(redact(lines.join('\n')))).toEqual(verdict(lines.join('\n')));
    }),
  );
});

describe('an evidence bundle', () => {
  const check = { id: 'status', title: 'Status checks', status: 'fail', detail: 'The system check fails.' } as const;
  const facts: Facts = { checks: [{ ...check, cause: 'instance-impaired', proves: true }] };
  const bundle = (sources: { name: string; text: string }[], instanceId = 'i-0123456789abcdef0') => ({
    kind: 'joinwatch-evidence',
    format: 1,
    cluster: 'prod',
    instanceId,
    group: null,
    collectedAt: 0,
    timeline: [],
    facts,
    gaps: [{ source: 'ssm', why: 'The agent is offline.', advice: 'Attach the policy.' }],
    diagnosis: diagnose({ sources, facts }),
    sources,
  });

  it.each([[[]], [[{ name: 'console', text: FILLER }]]])(
    'gives its own diagnosis again, from its facts',
    async (sources) => {
      const { diagnosis, stderr } = await diagnosed([file(JSON.stringify(bundle(sources), null, 2), 'evidence.json')]);
      expect(diagnosis).toEqual(bundle(sources).diagnosis);
      expect(diagnosis.cause).toBe('instance-impaired');
      expect(stderr).toContain('The agent is offline.');
    },
  );

  it("is kept apart from another instance's", async () => {
    const files = {
      'a.json': JSON.stringify(bundle([], 'i-0000000a')),
      'b.json': JSON.stringify(bundle([], 'i-0000000b')),
    };
    const { stdout } = await joinwatch(['diagnose', folder(files)]);
    expect(stdout).toMatch(/i-0000000a +instance-impaired.*\n +i-0000000b +instance-impaired/);
  });

  it.each([
    ['cut short', JSON.stringify(bundle([])).slice(0, 200), /evidence bundle, but truncated/],
    ['of a newer format', JSON.stringify({ ...bundle([]), format: 2 }), /newer joinwatch/],
    ['malformed', JSON.stringify({ ...bundle([]), sources: 7 }), /sources/],
  ])('is refused when %s', async (_name, stdin, message) => {
    expect(await joinwatch(['diagnose', '-'], { stdin })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

describe('--html', () => {
  const long = `${FILLER.repeat(20_000)}the line before\n${FAULT}\n${FILLER.repeat(20_000)}the last line\n`;

  it.each([
    ['a file', () => [file(long), {}] as const],
    ['a pipe', () => ['-', { stdin: cut(Buffer.from(long), 50_000) }] as const],
  ])('keeps the lines around the proof in %s under their true numbers, on a small page', async (_name, make) => {
    const [path, setting] = make();
    const page = join(folder(), 'report.html');
    await diagnosed([path, '--html', page], setting);
    const html = readFileSync(page, 'utf8');
    expect(html).toMatch(
      /data-line="20001".*the line before[^]*data-line="20002".*<mark>[^]*data-line="40003".*the last line/,
    );
    expect(html.length).toBeLessThan(long.length / 10);
  });

  it('never overwrites a log', async () => {
    const log = file(HEALTHY);
    expect(await joinwatch(['diagnose', '--html', log, file(FAILED)])).toMatchObject({ code: 2, stdout: '' });
    expect(readFileSync(log, 'utf8')).toBe(HEALTHY);
  });

  it('says where it cannot write', async () => {
    const { code, stderr } = await joinwatch([
      'diagnose',
      file(FAILED),
      '--html',
      join(folder(), 'absent/report.html'),
    ]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^joinwatch: cannot write .*no such file or folder\n$/)]);
  });
});
