// A new control plane for each boot, made by kubeadm's own phases. It has no scheduler and no Node.
import { execFileSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { rigProgram, startServer } from '../integration/rig/servers.js';
import { request } from '../support/http.js';
import { cached } from './guest.js';

const ADDRESS = '10.0.0.10';
const ETCD = 'http://127.0.0.1:2379';
export const TOKEN = 'lab001.0123456789abcdef';

const configuration = (version: string) => `
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: { advertiseAddress: ${ADDRESS} }
nodeRegistration: { name: control-plane, criSocket: 'unix:///run/containerd/containerd.sock' }
bootstrapTokens: [{ token: ${TOKEN} }]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: ${version}
imageRepository: dl.example.com
encryptionAlgorithm: ECDSA-P256
apiServer: { certSANs: [api.example.com] }
`;

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

export async function startCluster(folder: string, stops: (() => unknown)[]) {
  const run = (...args: string[]) => execFileSync(rigProgram('kubeadm'), args, { encoding: 'utf8', stdio: 'pipe' });
  // --rootfs keeps kubeadm away from this machine's /etc/kubernetes and sockets.
  const kubeadm = (command: string) => run(...command.split(' '), '--rootfs', folder, '--config', '/kubeadm.yaml');
  const file = (name: string) => join(folder, 'etc/kubernetes', name);
  // A resumed guest's clock is behind, and would take new certificates for ones that are not valid yet.
  mkdirSync(cached('pki'), { recursive: true });
  cpSync(cached('pki'), file('pki'), { recursive: true });
  writeFileSync(join(folder, 'kubeadm.yaml'), configuration(run('version', '-o', 'short').trim()));
  kubeadm('init phase certs all');
  cpSync(file('pki'), cached('pki'), { recursive: true });
  kubeadm('init phase kubeconfig super-admin');

  const { user } = parse(readFileSync(file('super-admin.conf'), 'utf8')).users[0];
  const ca = readFileSync(file('pki/ca.crt'));
  const tls = { ca, cert: atob(user['client-certificate-data']), key: atob(user['client-key-data']), agent: false };

  /** One request as the administrator. */
  async function send(method: string, path: string, body?: object) {
    const options = { ...tls, method, headers: { 'content-type': 'application/json' } };
    const reply = await request(`https://${ADDRESS}:6443${path}`, options, body && JSON.stringify(body));
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.body}`);
    return reply.headers['content-type'].includes('json') ? JSON.parse(reply.body.toString()) : reply.body.toString();
  }

  async function start(name: string, flags: string, isReady: () => Promise<boolean>) {
    stops.push(await startServer(name, flags.trim().split(/\s*\n\s*/), isReady));
  }

  await start('etcd', `--data-dir=${folder}/etcd`, async () => (await request(`${ETCD}/health`)).status === 200);
  await start(
    'kube-apiserver',
    `--etcd-servers=${ETCD}
     --bind-address=${ADDRESS}
     --advertise-address=${ADDRESS}
     --tls-cert-file=${file('pki/apiserver.crt')}
     --tls-private-key-file=${file('pki/apiserver.key')}
     --client-ca-file=${file('pki/ca.crt')}
     --enable-bootstrap-token-auth
     --authorization-mode=Node,RBAC
     --enable-admission-plugins=NodeRestriction
     --allow-privileged
     --service-account-key-file=${file('pki/sa.pub')}
     --service-account-signing-key-file=${file('pki/sa.key')}
     --service-account-issuer=https://${ADDRESS}:6443
     --service-cluster-ip-range=10.96.0.0/12`,
    async () => (await send('GET', '/readyz')) && send('GET', '/api/v1/namespaces/kube-public'),
  );
  for (const phase of ['upload-config all', 'bootstrap-token', 'addon kube-proxy']) {
    kubeadm(`init phase ${phase} --kubeconfig /etc/kubernetes/super-admin.conf`);
  }
  await start(
    'kube-controller-manager',
    `--kubeconfig=${file('super-admin.conf')}
     --controllers=bootstrapsigner,csrapproving,csrsigning
     --cluster-signing-cert-file=${file('pki/ca.crt')}
     --cluster-signing-key-file=${file('pki/ca.key')}
     --leader-elect=false
     --secure-port=0`,
    async () => {
      const { data } = await send('GET', '/api/v1/namespaces/kube-public/configmaps/cluster-info');
      return `jws-kubeconfig-${TOKEN.slice(0, 6)}` in data;
    },
  );

  const publicKey = new X509Certificate(ca).publicKey.export({ type: 'spki', format: 'der' });
  return {
    send,
    kubeadm,
    caHash: `sha256:${createHash('sha256').update(publicKey).digest('hex')}`,
    /** The ground truth: what the API server holds of kubelets. */
    async truth() {
      const nodes = await send('GET', '/api/v1/nodes');
      const requests = await send('GET', '/apis/certificates.k8s.io/v1/certificatesigningrequests');
      return {
        // Only a kubelet reports its version, which tells the guest's Node from one that the boot planted.
        nodes: nodes.items
          .filter(({ status }) => status.nodeInfo.kubeletVersion)
          .map(({ metadata, status }) => {
            const ready = status.conditions.find(({ type }) => type === 'Ready');
            return { name: metadata.name, ready: ready.status === 'True', message: ready.message };
          }),
        certificateRequests: requests.items.map(({ status }) => (status.certificate ? 'issued' : 'pending')),
      };
    },
  };
}
