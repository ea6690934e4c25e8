// `scan --ssh` with the real ssh, sshd, collector and API server. Only Hetzner is a stand-in.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useProgram } from '../integration/cli/program.js';
import { CLUSTER, hetznerServer, useClouds } from '../support/clouds.js';
import { cached } from './guest.js';
import { withBoot } from './lab.js';

// On a busy host the guest's seconds are far longer than ours, so long timers and ssh's own limit are stretched.
const STRETCH = 'const real=setTimeout;globalThis.setTimeout=(f,ms,...rest)=>real(f,ms>6e4?ms*20:ms,...rest)';
const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(STRETCH)}`;

const cloud = useClouds();
const { runWith, path } = useProgram({ env: () => ({ ...cloud.env, NODE_OPTIONS }) }, Date.now, 10 * 60_000);
const [GUEST, REFUSES] = ['10.0.1.5', '10.0.0.11'];

it(
  'finds a geo-block over ssh, and says why when ssh cannot get in',
  () =>
    withBoot('geo-blocked', async ({ cluster, folder, guest }) => {
      await guest.run('systemctl stop kubelet');
      cloud.servers = [hetznerServer(1, { ip: GUEST }), hetznerServer(2, { ip: REFUSES })];
      writeFileSync(path('kubeconfig'), cluster.kubeadm('kubeconfig user --org system:masters --client-name oncall'));
      const ssh = `#!/bin/sh\nexec /usr/bin/ssh -F '${path('ssh_config')}' -o ConnectTimeout=200 "$@"\n`;
      writeFileSync(join(folder, 'ssh'), ssh, { mode: 0o755 });
      async function scan(user: string, ...settings: string[]) {
        const identity = [`IdentityFile "${cached('ssh-key')}"`, `UserKnownHostsFile "${path('known_hosts')}"`];
        writeFileSync(path('ssh_config'), [...identity, ...settings].join('\n'));
        const line = `scan --provider hetzner --cluster ${CLUSTER} --kubeconfig kubeconfig --ssh ${user}`;
        const { code, stdout } = await runWith({ PATH: `${folder}:${process.env.PATH}` }, ...line.split(' '));
        expect(code).toBe(1);
        expect(stdout).toContain(`${REFUSES} port 22: Connection refused`);
        return stdout;
      }

      expect(await scan('debian')).toMatch(/Host key verification failed.*accept-new/);
      expect(await scan('nobody', 'StrictHostKeyChecking accept-new')).toMatch(
        /Permission denied.*user given to --ssh/,
      );
      // A connection that ssh leaves open must not hold the scan up.
      const found = await scan('debian', 'ControlMaster auto', `ControlPath "${path('socket')}"`, 'ControlPersist yes');
      expect(found).toMatch(/artifact-geo-blocked[^]*not available in your location[^]*`hcloud server delete 1`/);
    }),
  30 * 60_000,
);
