import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { cut, file, folder, LOG, read } from './support.js';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const consoleReply = (Output?: string) =>
  JSON.stringify({ InstanceId: 'i-0123456789abcdef0', Output, Timestamp: '2025-03-04T10:00:00+00:00' }, null, 4);

describe('console output', () => {
  it.each([
    ['decoded', consoleReply(LOG)],
    ['still base64', consoleReply(base64(LOG))],
    ['on one line', JSON.stringify(JSON.parse(consoleReply(LOG)))],
    ['in a Markdown fence', `\`\`\`json\n${consoleReply(LOG)}\n\`\`\`\n`],
    ['saved by PowerShell', Buffer.from(`\ufeff${consoleReply(LOG).replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['wrapped by a terminal', consoleReply(LOG).replace('starting', 'star\nting')],
    ['cut short', consoleReply(LOG).replace(/",\s+"Timestamp[^]*/, '')],
    ['from --query Output', `${JSON.stringify(LOG)}\n`],
    [
      'as YAML',
      `InstanceId: i-0123456789abcdef0\nOutput: ${JSON.stringify(LOG).replace(' is ', '\n  is ')}\nTimestamp: '2025'\n`,
    ],
    ['as bare base64', base64(LOG).replace(/.{40}/g, '$&\n')],
    ['as base64 from --output text', `i-0123456789abcdef0\t${base64(LOG)}\t2025-03-04T10:00:00Z\n`],
  ])('is read %s', async (_name, content) => {
    expect((await read(file(content))).texts).toEqual({ 'node.log': LOG });
  });

  it('is read within a longer paste, whose other lines keep their numbers', async () => {
    const { texts } = await read(file(`$ aws ec2 get-console-output\n${consoleReply(LOG)}\nkubelet failed\n`));
    expect(texts.output).toBe(LOG);
    expect(texts['node.log']?.split('\n')[6]).toBe('kubelet failed');
    expect(texts['node.log']).not.toContain('boot begins');
  });

  it('loses nothing of a JSON log that has an Output field too', async () => {
    const line = '{"Timestamp":"10:00","Output":"done","error":"disk is full"}\n';
    expect((await read(file(line))).texts['node.log']).toContain('disk is full');
    expect((await read(file(line.repeat(500)))).texts).toEqual({ 'node.log': line.repeat(500) });
  });

  it('is decoded when it is only a table', async () => {
    const table = 'NAME    STATUS\nnode-a  NotReady\n';
    expect((await read(file(consoleReply(base64(table))))).texts).toEqual({ 'node.log': table });
  });

  it.each([undefined, ''])('is refused, with advice, when Output is %p', async (output) => {
    await expect(read(file(consoleReply(output)))).rejects.toThrow(/empty console output.*--latest/);
  });

  it('is evidence in a folder, where other JSON is configuration', async () => {
    const root = folder({ 'console.json': consoleReply(LOG), 'settings.json': '{\n "motd": "error"\n}' });
    expect((await read(root)).texts).toEqual({ 'console.json': LOG });
  });
});

describe("journalctl's JSON", () => {
  const entry = (MESSAGE: unknown) => ({
    __CURSOR: 's=1',
    __REALTIME_TIMESTAMP: '1741082400000000',
    _HOSTNAME: 'node-a',
    SYSLOG_IDENTIFIER: 'kubelet',
    _PID: '812',
    _CMDLINE: 'kubelet --not-evidence',
    MESSAGE,
  });
  const PREFIX = 'Mar 04 10:00:00 node-a kubelet[812]: ';

  it('becomes plain lines, one for one, among other text', async () => {
    const entries = ['said "no"', [...Buffer.from('\x1b[31mred')], 'two\nlines\n', null].map(entry);
    const { texts } = await read(
      file(['pasted:', ...entries.map((one) => JSON.stringify(one)), '{"MESSAGE":"cut'].join('\n')),
    );
    expect(texts['node.log']?.split('\n')).toEqual([
      'pasted:',
      `${PREFIX}said "no"`,
      `${PREFIX}\x1b[31mred`,
      `${PREFIX}two\\nlines`,
      PREFIX.trimEnd(),
      '{"MESSAGE":"cut',
    ]);
  });

  it.each([
    ['json', (value: object) => `${JSON.stringify(value)}\r\n`],
    ['json-seq', (value: object) => `\x1e${JSON.stringify(value)}\n`],
    ['json-sse', (value: object) => `data: ${JSON.stringify(value)}\n\n`],
    ['json-pretty', (value: object) => `${JSON.stringify(value, null, '\t').replaceAll('": ', '" : ')}\n`],
  ])('keeps each message on its own line of a long %s file', async (_name, write) => {
    const text = Array.from({ length: 2000 }, (_, index) => write(entry(`message ${index}`))).join('');
    const expected = text.split('\n').map((line) => /message \d+/.exec(line)?.[0].replace(/^/, PREFIX) ?? '');
    const { texts } = await read({ stdin: cut(Buffer.from(text), 1013) });
    expect(texts.stdin?.split('\n')).toEqual(expected);
  });
});

describe("the collector's reply", () => {
  const reply = writeCollectorReply([{ name: 'kubelet', text: LOG }]);

  it.each([
    ['alone', reply],
    [
      'after an ssh banner',
      `Authorised use only.\r\nLast login: Tue Mar  4 10:00:00\r\n${reply.replaceAll('\n', '\r\n')}`,
    ],
    [
      "in SSM's JSON",
      JSON.stringify(
        { InstanceId: 'i-0123456789abcdef0', StandardOutputContent: reply, StandardErrorContent: '' },
        null,
        4,
      ),
    ],
  ])('gives its sections %s', async (_name, content) => {
    expect((await read({ stdin: [Buffer.from(content)] })).texts).toEqual({ kubelet: LOG });
  });

  it('keeps a log that was pasted with it', async () => {
    const { texts } = await read(file(`[   1.50] Kernel panic\n${reply}`));
    expect(texts['node.log']?.trim()).toBe('[   1.50] Kernel panic');
    expect(texts.kubelet).toBe(LOG);
  });

  it('is read each time that it comes', async () => {
    expect((await read(file(reply + reply))).texts).toEqual({ kubelet: LOG, 'kubelet (2)': LOG });
  });

  it('reports what is missing from a reply that was cut', async () => {
    const { gaps } = await read(file(reply.replace(/@end\s*$/, '')));
    expect(gaps.map(({ why }) => why)).toEqual([expect.stringContaining('cut short')]);
  });

  it('is not mistaken for a log that quotes its header', async () => {
    const text = `+ echo @joinwatch-collector 1\n${LOG}`;
    expect((await read(file(text))).texts).toEqual({ 'node.log': text });
  });
});
