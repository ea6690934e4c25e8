import { spawnSync } from 'node:child_process';

it.each([
  [{ stack: 'my_stack' }, '-c stack: expected a letter, then up to 127 letters, digits and hyphens, got "my_stack".\n'],
  [{ config: 'absent.yaml' }, 'absent.yaml: no such file or folder.\n'],
])('the ready app refuses %j in one line', (context, message) => {
  const env = { ...process.env, CDK_CONTEXT_JSON: JSON.stringify(context) };
  const { status, stderr } = spawnSync(process.execPath, ['--import', 'tsx', 'infra/app.ts'], {
    env,
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([2, message]);
});
