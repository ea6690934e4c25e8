import { readFileSync } from 'node:fs';
import { CAUSES } from '../../lambda/core/diagnosis/catalogue.js';
import { joinwatch } from '../support/cli.js';

describe('the program', () => {
  it('prints its version', async () => {
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(await joinwatch(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  });

  it('gives every command an example and --json', async () => {
    const { stdout } = await joinwatch(['--help']);
    const names = [...stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name).filter((name) => name !== 'help');
    expect(names).toEqual(expect.arrayContaining(['diagnose', 'explain', 'causes']));
    for (const name of names) {
      const help = await joinwatch([name, '--help']);
      expect(help.code).toBe(0);
      expect(help.stdout).toContain('--json');
      expect(help.stdout).toMatch(new RegExp(`Examples:\n[^]*joinwatch ${name}`));
    }
  });

  it.each([
    [[], /Usage: joinwatch/],
    [['diagnos'], /unknown command[^]*Did you mean diagnose/],
    [['diagnose'], /missing required argument/],
    [['causes', '--jsn'], /unknown option[^]*--json/],
    [['explain', 'a', 'b'], /too many arguments/],
  ])('exits 2 on %j, with nothing on standard output', async (args, message) => {
    expect(await joinwatch(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  it('gives a failure one clean line, and its stack only on request', async () => {
    const args = ['diagnose', '\x1b[2Jhttps://user:hunter2@example.com/log'];
    expect((await joinwatch(args)).stderr).toBe(
      'joinwatch: cannot read https://user:REDACTED@example.com/log: no such file or folder\n',
    );
    expect((await joinwatch(args, { env: { JOINWATCH_DEBUG: '1' } })).stderr).toMatch(/\n\s+at /);
  });
});

describe('causes', () => {
  it('lists every cause on a line of its own', async () => {
    const { code, stdout } = await joinwatch(['causes']);
    expect(code).toBe(0);
    expect(stdout.match(/(?<=^ {2})\S+/gm)?.sort()).toEqual(CAUSES.map(({ id }) => id).sort());
  });

  it('lists them as JSON', async () => {
    const listed = JSON.parse((await joinwatch(['causes', '--json'])).stdout);
    expect(listed).toHaveLength(CAUSES.length);
    expect(listed).toContainEqual(expect.objectContaining({ id: 'disk-full', stage: 'boot', replace: 'no' }));
  });
});

describe('explain', () => {
  const runbook = () => readFileSync('docs/runbooks/disk-full.md', 'utf8');

  it('prints the runbook', async () => {
    expect(await joinwatch(['explain', 'disk-full'])).toEqual({ code: 0, stdout: runbook(), stderr: '' });
    const json = JSON.parse((await joinwatch(['explain', 'Disk-Full', '--json'])).stdout);
    expect(json).toMatchObject({ id: 'disk-full', runbook: runbook() });
  });

  it('suggests the nearest id', async () => {
    const { code, stderr } = await joinwatch(['explain', 'disk-ful']);
    expect(code).toBe(2);
    expect(stderr).toContain('Did you mean "disk-full"?');
  });

  it('prints no other file', async () => {
    expect(await joinwatch(['explain', '../inputs'])).toMatchObject({ code: 2, stdout: '' });
  });
});
