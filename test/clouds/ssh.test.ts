import { collectOverSsh } from '../../cli/live/ssh.js';
import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { COLLECTOR_SCRIPT } from '../../lambda/core/evidence/collector/script.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { useFakeSsh } from '../support/clouds.js';

const ssh = useFakeSsh();
const ADDRESS = '127.0.1.1';
const LOGS = [{ name: 'kubelet', text: 'a line\n' }];
const server = (more = {}) => ({ id: '1', tags: {}, publicIp: ADDRESS, addresses: ['127.0.2.1'], ...more }) as Instance;
beforeEach(() => void (process.env.PATH = ssh.PATH));

it.each([
  ['root', 'sh'],
  ['core', 'sudo -n sh'],
])('pipes the collector to %s, and cannot prompt', async (user, shell) => {
  ssh.replies({ [ADDRESS]: { stdout: `Welcome!\n${writeCollectorReply(LOGS)}` } });
  expect(await collectOverSsh(user, server())).toMatchObject({ sources: LOGS, gaps: [] });
  const [{ args, input, askpass }] = ssh.calls();
  expect(args.slice(-3)).toEqual(['--', `${user}@${ADDRESS}`, shell]);
  expect(args).toContain('BatchMode=yes');
  expect({ input, askpass }).toEqual({ input: COLLECTOR_SCRIPT, askpass: 'never' });
});

it.each(['-oProxyCommand=x', '127.0.1.1; x', '$(x)', 'a.example'])(
  'never hands ssh the address %s',
  async (address) => {
    const { gaps } = await collectOverSsh('root', server({ publicIp: address, addresses: [address] }));
    expect(gaps).toMatchObject([{ why: '1 has no IP address.' }]);
    expect(ssh.calls()).toEqual([]);
  },
);

it.each([
  [{ stderr: 'Host key verification failed.\r\n', code: 255 }, /verification failed.*accept-new.*ssh-keygen -R 127/],
  [{ stderr: 'core@127.0.1.1: Permission denied (publickey).\r\n', code: 255 }, /denied.*user given to --ssh/],
  [{ stderr: 'sudo: a password is required\n', code: 1 }, /is required.*without a password/],
  [
    { stdout: 'Please login as the user "ubuntu" rather than the user "root".\n', code: 142 },
    /login as the user "ubuntu"/,
  ],
  [{ code: 3 }, /exited with 3/],
  [{ stdout: 'y\n'.repeat(500_000) }, /printed far more/],
])('says why there are no logs (%#)', async (reply, said) => {
  ssh.replies({ [ADDRESS]: reply });
  const { sources, gaps } = await collectOverSsh('core', server());
  expect(sources).toEqual([]);
  expect(`${gaps[0].why} ${gaps[0].advice}`).toMatch(said);
});

it('keeps the logs of a reply that was cut', async () => {
  ssh.replies({ [ADDRESS]: { stdout: writeCollectorReply(LOGS).replace('@end', ''), code: 255 } });
  const gaps = [{ why: expect.stringContaining('cut short') }];
  expect(await collectOverSsh('root', server())).toMatchObject({ sources: LOGS, gaps });
});

it('ends an ssh that hangs', async () => {
  ssh.replies({ [ADDRESS]: { delay: 600_000 } });
  expect((await collectOverSsh('root', server(), 1000)).gaps[0].why).toMatch(/did not finish within 1s/);
});

it('says so if there is no ssh', async () => {
  process.env.PATH = '/nonexistent';
  expect((await collectOverSsh('root', server())).gaps[0].advice).toMatch(/Install/);
});
