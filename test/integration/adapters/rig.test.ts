import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { request } from '../../support/http.js';
import { rigProgram, until } from '../rig/index.js';
import { freePorts } from '../rig/servers.js';

const install = (env: object) =>
  spawnSync(process.execPath, ['test/integration/rig/install.js'], {
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });

test('the installer prints the bin folder and nothing else', () => {
  expect(install({})).toMatchObject({ status: 0, stdout: `${dirname(rigProgram('etcd'))}\n` });
});

test('without micromamba the installer says what to do', () => {
  const empty = mkdtempSync(join(tmpdir(), 'joinwatch-no-rig-'));
  const result = install({ JOINWATCH_RIG: empty, PATH: empty });
  rmSync(empty, { recursive: true });
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Install micromamba') });
});

test('the installer notices a package that is absent or of another version, though every program is there', () => {
  const old = mkdtempSync(join(tmpdir(), 'joinwatch-old-rig-'));
  symlinkSync(rigProgram('.'), join(old, 'bin'));
  mkdirSync(join(old, 'conda-meta'));
  for (const file of readdirSync(rigProgram('../conda-meta')).filter((name) => !name.startsWith('terraform-')))
    writeFileSync(join(old, 'conda-meta', file.replace(/^moto-/, 'moto-0.')), '');
  const { stderr } = install({ JOINWATCH_RIG: old, PATH: old });
  rmSync(old, { recursive: true });
  expect(stderr).toMatch(/needs moto=[\d.]+, terraform-provider-aws=[\d.]+, and micromamba/);
});

test('a server does not outlive a test run that is killed', async () => {
  const [port] = await freePorts(1);
  const script = `
    import { startServer } from './test/integration/rig/servers.ts';
    await startServer('moto_server', ['-H', '127.0.0.1', '-p', '${port}'], async () => true);`;
  const run = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], { stdio: 'ignore' });
  const exited = once(run, 'exit');
  const answers = () => request(`http://127.0.0.1:${port}/moto-api/`).then(Boolean, () => false);
  await until('moto answers', answers).finally(() => run.kill('SIGKILL'));
  await exited;
  await until('moto is gone', async () => !(await answers()));
});
