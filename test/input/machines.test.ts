// Several machines in one input are diagnosed apart, and one machine under several names is not.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hosts } from '../../cli/input/hosts.js';
import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { joinwatch } from '../support/cli.js';
import { file, folder, read } from './support.js';

const [A, B] = ['ip-10-0-0-1', 'ip-10-0-0-2'];
const [ID_A, ID_B] = ['i-0000000000000000a', 'i-0000000000000000b'];
const klog = (second: number, text: string) => `I0304 10:00:${second}.000000 812 kubelet_node_status.go:70] ${text}`;
const failing = (node: string) => [
  klog(10, `"Attempting to register node" node="${node}"`),
  klog(12, `"Unable to register node with API server" err="Unauthorized" node="${node}"`).replace('I', 'E'),
];
const healthy = (node: string) => [
  klog(11, `"Attempting to register node" node="${node}"`),
  klog(13, `"Successfully registered node" node="${node}"`),
  klog(15, '"Fast updating node status as it just became ready"'),
];
const plain = (lines: string[]) => `${lines.join('\n')}\n`;
const prefixed = (host: string, lines: string[]) =>
  lines.map((line) => `Mar 04 ${line.slice(6, 14)} ${host} kubelet[812]: ${line}`);
const journal = (bad: string, good: string) => [...prefixed(bad, failing(bad)), ...prefixed(good, healthy(good))];
const events = [
  ...failing(A).map((message) => ({ logStreamName: `${ID_A}/kubelet`, timestamp: 1741082410000, message })),
  ...healthy(B).map((message) => ({ logStreamName: `${ID_B}/kubelet`, timestamp: 1741082411000, message })),
];
const insights = events.map(({ logStreamName, message }) => ({ '@message': message, '@logStream': logStreamName }));
const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;
const csv = (separator: string) => [
  ['timestamp', 'message', 'logStreamName'].join(separator),
  ...events.map((event) => [event.timestamp, quoted(`${event.message}\n`), event.logStreamName].join(separator)),
];
const pretty = (value: unknown) => JSON.stringify(value, null, 2);

async function causes(path: string) {
  const { stdout } = await joinwatch(['diagnose', path]);
  const listed = /^Machines.*\n((?: {2}.*\n?)+)/m.exec(stdout)?.[1] ?? '';
  return Object.fromEntries([...listed.matchAll(/^ {2}(\S+) +(\S+)/gm)].map(([, name, cause]) => [name, cause]));
}

it.each([
  ['files named by instance', ID_A, ID_B, { [`${ID_A}.log`]: failing(A), [`${ID_B}.log`]: healthy(B) }],
  ['folders with the same file', 'a', 'b', { 'a/kubelet.log': failing(A), 'b/kubelet.log': healthy(B) }],
  ['files of any name', A, B, { 'one.txt': prefixed(A, failing(A)), 'two.txt': prefixed(B, healthy(B)) }],
  ['logs that name only their Node', A, B, { 'one.txt': failing(A), 'two.txt': healthy(B) }],
])('keeps %s apart', async (_name, bad, good, files: Record<string, string[]>) => {
  const root = folder(Object.fromEntries(Object.entries(files).map(([name, lines]) => [name, plain(lines)])));
  expect(await causes(root)).toEqual({ [bad]: 'node-unauthorized', [good]: 'none' });
});

it.each([
  ['one after the other', A, B, plain(journal(A, B))],
  ['under chosen names', 'worker', 'master', plain(journal('worker', 'master'))],
  ['line by line', A, 'master', plain(journal(A, 'master').sort())],
  ['without prefixes', A, B, plain([...failing(A), ...healthy(B)])],
  ['from filter-log-events', ID_A, ID_B, pretty({ events })],
  ['from filter-log-events, cut short', ID_A, ID_B, pretty({ events }).slice(0, -10)],
  ['from Logs Insights', ID_A, ID_B, pretty(insights)],
  [
    'from get-query-results',
    ID_A,
    ID_B,
    pretty({ results: insights.map((row) => Object.entries(row).map(([field, value]) => ({ field, value }))) }),
  ],
  [
    'in two pages',
    ID_A,
    ID_B,
    plain(['$ aws logs', pretty({ events: events.slice(2) }), pretty({ events: events.slice(0, 2) })]),
  ],
  [
    'in CSV under a title',
    ID_A,
    ID_B,
    plain(['Export, March', '```', ...csv(' , ').slice(0, 1), ...csv(',').slice(1), '```']),
  ],
  ['in CSV that is cut short', ID_A, ID_B, plain(csv(',')) + '1741082411000,"cut'],
  ['in CSV', ID_A, ID_B, plain(csv(','))],
  ['in CSV from a spreadsheet', ID_A, ID_B, plain(csv(';')).replaceAll('\n', '\r\n')],
  [
    'from aws logs tail',
    ID_A,
    ID_B,
    plain(events.map((e, n) => `2025-03-04T10:0${n}:10.000000+00:00 ${e.logStreamName} ${e.message}`)),
  ],
])('keeps apart two machines in one file, %s, and cites its lines', async (_name, bad, good, text) => {
  const path = file(text);
  expect(await causes(path)).toEqual({ [bad]: 'node-unauthorized', [good]: 'none' });
  const { evidence } = JSON.parse((await joinwatch(['diagnose', path, '--json'])).stdout);
  expect(text.split('\n')[evidence[0].line - 1]).toContain('Unauthorized');
});

it("keeps apart two consoles, and two of the collector's replies", async () => {
  const output = (InstanceId: string, lines: string[]) => pretty({ InstanceId, Output: plain(lines) });
  const reply = (host: string, lines: string[]) =>
    writeCollectorReply([{ name: 'kubelet', text: plain(prefixed(host, lines)) }]);
  expect(await causes(file(plain([output(ID_A, failing(A)), output(ID_B, healthy(B))])))).toEqual({
    [ID_A]: 'node-unauthorized',
    [ID_B]: 'none',
  });
  expect(await causes(file(reply(A, failing(A)) + reply(B, healthy(B))))).toEqual({
    [A]: 'node-unauthorized',
    [B]: 'none',
  });
});

it("gives each Node's description to its own machine", async () => {
  const described = (name: string) => `Name:   ${name}.ec2.internal\nRoles:  <none>\nTaints: <none>\n\n`;
  const { texts, hosts } = await read(folder({ 'a.txt': described(A) + described(B) }));
  expect(hosts.titleOf('')).toBe(A);
  expect(texts['a.txt']).toBe(`${described(A)}\n\n\n\n${described(B)}`);
});

it('shows another machine when asked, and names those that there are', async () => {
  const path = file(plain(journal(A, B)));
  expect((await joinwatch(['diagnose', path, '--machine', B])).code).toBe(0);
  expect((await joinwatch(['diagnose', path, '--machine', 'other'])).stderr).toContain(`The logs name ${A}, ${B}.`);
});

it("shows only the failed machine's lines in the report", async () => {
  const page = join(folder(), 'report.html');
  await joinwatch(['diagnose', file(plain(journal(A, B).sort())), '--html', page]);
  expect(readFileSync(page, 'utf8')).toMatch(/data-line="3".*<mark>.*Unauthorized/);
  expect(readFileSync(page, 'utf8')).not.toContain(B);
});

it.each([
  ['starts as localhost', 'Mar 04 09:00:00 localhost kernel: Linux version 6.1'],
  ['has its domain at first', `Mar 04 09:00:00 ${B}.ec2.internal systemd[1]: Starting`],
  ['is given a chosen name', 'Mar 04 09:00:00 node-a systemd[1]: Starting'],
  ["starts under its image's name", `Mar 04 10:00:02 ${A} systemd[1]: Starting`],
  ['says that it was renamed', `Mar 04 09:00:00 ${A} systemd-hostnamed[9]: Hostname set to <${B}>`],
  ["holds the log of its image's build", `Feb 01 08:00:00 ${A} kubelet[7]: exiting\n-- Boot 0a1b --`],
])('takes a machine that %s for one', async (_name, start) => {
  const { machines } = await read(file(plain([start, ...prefixed(B, healthy(B))])));
  expect(machines).toEqual({ 'node.log': '' });
});

it.each([pretty({ events }), plain(csv(','))])('keeps a log that is pasted after an export', async (text) => {
  const { texts } = await read(file(`${text}\nKernel panic, not syncing\n`));
  expect(Object.values(texts).join('')).toContain('Kernel panic, not syncing');
});

it('refuses more host names than it can diagnose', async () => {
  const lines = Array.from({ length: 251 }, (_, index) => prefixed(`node-${index}`, failing('a'))).flat();
  await expect(read(file(plain(lines)))).rejects.toThrow(/limit is 250 host names/);
});

it('reads on before it takes a new name for the old one, wherever a block of the log ends', () => {
  const line = (host: string) => `Mar 04 10:00:00 ${host} systemd[1]: Starting a unit\n`;
  const split = new Hosts().splitter();
  const blocks = [line(A).repeat(6000), line(A) + line(B), line(A)];
  const parts = blocks.flatMap((block, index) => split(block, index === blocks.length - 1));
  expect(parts.filter(({ machine }) => machine === B)).toEqual([{ machine: B, text: line(B) }]);
  expect(parts.map(({ text }) => text).join('')).toBe(blocks.join(''));
});
