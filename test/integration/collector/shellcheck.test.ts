import { spawnSync } from 'node:child_process';
import { COLLECTOR_SCRIPT } from '../../../lambda/core/evidence/collector/script.js';
import { rigProgram } from '../rig/servers.js';

it('passes shellcheck as POSIX sh', () => {
  const { status, stdout } = spawnSync(rigProgram('shellcheck'), ['--shell=sh', '--severity=style', '-'], {
    input: COLLECTOR_SCRIPT,
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
