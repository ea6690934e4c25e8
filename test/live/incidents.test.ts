import { readFileSync, writeFileSync } from 'node:fs';
import { joinwatch } from '../support/cli.js';
import { geoBlocked, healthy, worker } from '../support/replay.js';
import { A, B, denied, deployed, json, passMinutes, run, useFolder } from './account.js';

const path = useFolder();
const REPLACED = { instances: [geoBlocked({ id: A })] };
const firstId = async () => (await json('incidents', '--all')).incidents[0].id;

describe('incidents', () => {
  it('lists open ones first, then the last day’s, and older ones on request', async () => {
    const { world } = await deployed({ instances: [geoBlocked(), worker({ group: 'gpu' })], until: '40m' });
    expect((await json('incidents')).incidents).toMatchObject([
      { cause: 'unknown', resolvedAt: null, headline: 'demo: 1 instance in gpu did not join' },
      { cause: 'artifact-geo-blocked', resolvedAt: expect.any(String), counts: { replaced: 1 } },
    ]);
    world.time += 25 * 3_600_000;
    expect((await run('incidents')).stdout).toContain('--all adds 1 older incident');
    expect((await json('incidents', '--all')).incidents).toHaveLength(2);
  });

  it('gives no false comfort when the reconciler has stopped, or is paused', async () => {
    const { world } = await deployed({ instances: [healthy()] });
    expect(await run('incidents')).toEqual({ code: 0, stdout: 'No open incident.\n', stderr: '' });
    await run('pause', '--reason', 'upgrade');
    world.time += 600_000;
    expect((await run('incidents')).stdout).toMatch(/last pass ran 10m ago[^]*paused until someone resumes/);
  });

  it('reports and skips an item that it cannot read', async () => {
    const { simulation } = await deployed(REPLACED);
    await simulation.table.put({ pk: 'cluster#demo', sk: 'incident#x#0', format: 2, revision: 1, body: {} }, 'any');
    expect(await run('incidents')).toMatchObject({
      stdout: expect.stringContaining('artifact-geo-blocked'),
      stderr: expect.stringContaining('incident#x#0 is unreadable'),
    });
  });
});

describe('incidents show', () => {
  it('tells each decision in order, with the facts that it rested on', async () => {
    const { simulation } = await deployed({ ...REPLACED, until: '5m' });
    await run('pause', '--reason', 'upgrade', '--for', '5m');
    await passMinutes(simulation, 7);
    const id = await firstId();
    expect((await json('incidents', 'show', `${id}.1`)).decisions).toMatchObject([
      { instanceId: A, decision: 'hold', reason: 'paused' },
      { instanceId: A, decision: 'replace', facts: { cause: 'artifact-geo-blocked', registered: false } },
    ]);
    const { stdout } = await run('incidents', 'show', id);
    expect(stdout).toMatch(
      /not available in your location[^]*By now 1 failed, and 1 replaced[^]*\(paused\)[^]*replace: Every guard/,
    );
  });

  it('writes a report with the logs, or with the cited lines once they are gone', async () => {
    const { simulation } = await deployed({ ...REPLACED, until: '40m' });
    const id = await firstId();
    const page = async () => {
      const { stderr } = await run('incidents', 'show', id, '--html', path('incident.html'));
      return stderr + readFileSync(path('incident.html'), 'utf8');
    };
    const whole = await page();
    expect(whole).toMatch(new RegExp(`${id}[^]*Downloading`));
    simulation.bucket.get = async () => undefined;
    const bare = await page();
    expect(bare).toMatch(/the logs have expired[^]*not available in your location/);
    expect(bare).not.toContain('Downloading');
  });

  it('shows an incident that is about no instance', async () => {
    await deployed({ outages: [{ service: 'kubernetes', fault: 'unauthorized' }] });
    const { stdout } = await run('incidents', 'show', await firstId(), '--html', path('blind.html'));
    expect(stdout).toContain("refused joinwatch's credentials");
    expect(readFileSync(path('blind.html'), 'utf8')).toContain('has not been able to list Nodes');
  });

  it('refuses what names no incident, and a mute of a resolved one', async () => {
    await deployed({ ...REPLACED, until: '40m' });
    const id = await firstId();
    expect((await run('incidents', 'show', id.slice(0, -1))).stderr).toContain(`Did you mean "${id}"?`);
    for (const args of [['show'], [id], ['--html', path('none.html')]])
      expect(await run('incidents', ...args)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('incidents show ID'),
      });
    expect((await run('mute', '--incident', id, '--for', '1h')).stderr).toContain('is resolved');
  });
});

describe('evidence', () => {
  it('gives a bundle that diagnose reads to the same diagnosis, long after the instance is gone', async () => {
    await deployed({ ...REPLACED, until: '5h' });
    expect((await run('check', A)).stderr).toContain('EC2 knows no instance');
    const { code, stdout } = await run('evidence', A);
    const again = await joinwatch(['diagnose', '-', '--json'], { stdin: stdout });
    expect([code, JSON.parse(again.stdout).cause]).toEqual([0, 'artifact-geo-blocked']);
    expect(JSON.parse(again.stdout)).toEqual(JSON.parse(stdout).diagnosis);
  });

  it('shows a terminal the diagnosis, and saves a file without overwriting one', async () => {
    await deployed(REPLACED);
    expect((await joinwatch(['evidence', A], { tty: true })).stdout).toMatch(
      /Download blocked by location[^]*--output FILE/,
    );
    writeFileSync(path('bundle.json'), 'precious');
    expect((await run('evidence', A, '--output', path('bundle.json'))).code).toBe(2);
    expect(readFileSync(path('bundle.json'), 'utf8')).toBe('precious');
    await run('evidence', A, '--output', path('bundle.json'), '--force');
    expect((await json('diagnose', path('bundle.json'))).cause).toBe('artifact-geo-blocked');
  });

  it('tells evidence that is not there from evidence that it may not read', async () => {
    const { simulation } = await deployed(REPLACED);
    expect(await run('evidence', B)).toMatchObject({ code: 2, stderr: expect.stringContaining(`no evidence of ${B}`) });
    simulation.bucket.get = denied('s3:GetObject');
    expect((await run('evidence', A)).stderr).toBe('joinwatch: s3:GetObject: access denied\n');
  });
});
