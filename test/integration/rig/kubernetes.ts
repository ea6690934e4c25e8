// A real kube-apiserver on a real etcd, with RBAC, client certificates and EKS-style tokens. No controller runs.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RBAC_GROUP, rbacManifest } from '../../../lambda/adapters/kubernetes/rbac.js';
import { json, request, serve } from '../../support/http.js';
import { nodeObject, type NodeSpec } from '../../support/kubernetes-objects.js';
import { signerOf } from './authenticator.js';
import { freePorts, rigProgram, startServer, until } from './servers.js';

interface Identity {
  username: string;
  groups?: string[];
}

function kubeconfig(cluster: object, user: object): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'rig',
    contexts: [{ name: 'rig', context: { cluster: 'rig', user: 'rig' } }],
    clusters: [{ name: 'rig', cluster }],
    users: [{ name: 'rig', user }],
  });
}

const flags = (values: Record<string, string | number>) => Object.entries(values).map(([k, v]) => `--${k}=${v}`);

export function collectionOf({ apiVersion, kind, metadata }): string {
  const namespace = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${namespace}/${kind.toLowerCase()}s`;
}

export class KubernetesRig {
  /** The API server's address, once started. */
  url = '';
  /** Its certificate, as a kubeconfig holds it. */
  caData = '';
  readonly adminToken = randomUUID();
  /** By access key: who an IAM token signed with it is. The server remembers an accepted token for ten seconds. */
  readonly iamIdentities = new Map<string, Identity>();

  #tokens = new Map<string, Identity>();
  #folder = '';
  #agent: Agent;
  #stops: (() => unknown)[] = [];

  /** `clusterId` is the name that IAM tokens must be signed for. */
  constructor(readonly clusterId = 'demo') {}

  async start() {
    this.#folder = mkdtempSync(join(tmpdir(), 'joinwatch-rig-'));
    this.#stops.push(() => rmSync(this.#folder, { recursive: true, force: true }));
    const webhook = await serve(({ body }) => this.#review(JSON.parse(body.toString())));
    this.#stops.push(webhook.stop);
    writeFileSync(this.#path('webhook.json'), kubeconfig({ server: webhook.url }, {}));
    writeFileSync(this.#path('tokens.csv'), `${this.adminToken},admin,1,"system:masters"\n`);
    this.#newKey('ca', '/CN=rig', '-x509', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost');
    const ca = readFileSync(this.#path('ca.pem'));
    this.caData = ca.toString('base64');
    this.#agent = new Agent({ ca, keepAlive: true });
    this.#stops.push(() => this.#agent.destroy());

    const [port, ...etcdPorts] = await freePorts(3);
    const [etcd, peer] = etcdPorts.map((etcdPort) => `http://127.0.0.1:${etcdPort}`);
    this.url = `https://127.0.0.1:${port}`;
    const etcdFlags = flags({
      'data-dir': this.#path('etcd'),
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    this.#stops.push(
      await startServer('etcd', etcdFlags, async () => (await request(`${etcd}/health`)).status === 200),
    );
    const apiFlags = flags({
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': this.#path('ca.pem'),
      'tls-private-key-file': this.#path('ca.key'),
      'client-ca-file': this.#path('ca.pem'),
      'token-auth-file': this.#path('tokens.csv'),
      'authentication-token-webhook-config-file': this.#path('webhook.json'),
      'authentication-token-webhook-version': 'v1',
      'authentication-token-webhook-cache-ttl': '0s',
      'authorization-mode': 'RBAC',
      'service-account-key-file': this.#path('ca.pem'),
      'service-account-signing-key-file': this.#path('ca.key'),
      'service-account-issuer': this.url,
      'service-cluster-ip-range': '10.96.0.0/16',
      // Both rely on controllers: one to make service accounts, one to lift the not-ready taint.
      'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
    });
    const isReady = async () => {
      for (const path of ['/readyz', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-system']) {
        await this.send('GET', path);
      }
      return true;
    };
    this.#stops.push(await startServer('kube-apiserver', apiFlags, isReady));
    return this;
  }

  async stop() {
    for (const stop of this.#stops.splice(0).reverse()) await stop();
  }

  /** One request as the administrator. Rejects unless it succeeds. A PATCH is a merge patch. */
  async send(method: string, path: string, body?: object) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${this.adminToken}`, 'content-type': type };
    const reply = await request(this.url + path, { method, headers, agent: this.#agent }, body && JSON.stringify(body));
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.body}`);
    return reply.headers['content-type'].includes('json') ? JSON.parse(reply.body.toString()) : reply.body.toString();
  }

  /** Creates the object, or replaces the one of that name. */
  apply(object) {
    const collection = collectionOf(object);
    return this.send('POST', collection, object).catch((error) => {
      if (!error.message.includes('AlreadyExists')) throw error;
      return this.send('PUT', `${collection}/${object.metadata.name}`, object);
    });
  }

  addNode(spec: NodeSpec) {
    return this.send('POST', '/api/v1/nodes', nodeObject(spec));
  }

  /** Removes one Node, or all. */
  deleteNodes(name?: string) {
    return this.send('DELETE', name ? `/api/v1/nodes/${name}` : '/api/v1/nodes');
  }

  addNodeEvent({ nodeName, reason, message = reason, reporter = 'kubelet', at = Date.now() }) {
    return this.apply({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { generateName: 'node-event-', namespace: 'default' },
      involvedObject: { kind: 'Node', name: nodeName },
      reason,
      message,
      source: { component: reporter },
      lastTimestamp: new Date(at).toISOString(),
    });
  }

  /** Applies what `joinwatch rbac` prints, and lets IAM tokens of these access keys in as its group. */
  async grantJoinwatch(...accessKeys: string[]) {
    for (const key of accessKeys) this.iamIdentities.set(key, { username: key, groups: [RBAC_GROUP] });
    for (const object of rbacManifest()) await this.apply(object);
    const member = { username: 'anyone', groups: [RBAC_GROUP] };
    await this.untilAllowed(member, { verb: 'list', resource: 'nodes' });
    await this.untilAllowed(member, { verb: 'list', resource: 'pods', namespace: 'kube-system' });
  }

  /** A change of RBAC takes a moment to count. Waits until it does. */
  untilAllowed({ username, groups }: Identity, resourceAttributes: object, allowed = true) {
    const review = { spec: { user: username, groups, resourceAttributes } };
    return until(`RBAC says ${allowed} to ${JSON.stringify(review.spec)}`, async () => {
      const { status } = await this.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review);
      return status.allowed === allowed;
    });
  }

  /** A new bearer token; by default, for a member of joinwatch's group. */
  tokenFor(identity: Identity = { username: 'joinwatch', groups: [RBAC_GROUP] }): string {
    const token = randomUUID();
    this.#tokens.set(token, identity);
    return token;
  }

  /** A kubeconfig's `user` with a client certificate, for a subject such as `/CN=someone/O=group`. */
  certificateFor(subject: string) {
    this.#newKey('client', subject, '-x509', '-CA', 'ca.pem', '-CAkey', 'ca.key');
    const read = (name: string) => readFileSync(this.#path(name), 'base64');
    return { 'client-certificate-data': read('client.pem'), 'client-key-data': read('client.key') };
  }

  /** A CertificateSigningRequest's `spec.request`. */
  signingRequestFor(subject: string): string {
    this.#newKey('request', subject, '-new');
    return readFileSync(this.#path('request.pem'), 'base64');
  }

  /** The text of a kubeconfig; by default, with a token from `tokenFor()`. */
  kubeconfig(user: object = { token: this.tokenFor() }): string {
    return kubeconfig({ server: this.url, 'certificate-authority-data': this.caData }, user);
  }

  /** For `aws.eksClusters.set(name, kube.asEksCluster())`. */
  asEksCluster() {
    return { endpoint: this.url, certificateAuthority: { data: this.caData } };
  }

  #path(name: string): string {
    return join(this.#folder, name);
  }

  #newKey(name: string, subject: string, ...more: string[]) {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', ...key, '-subj', subject, '-out', `${name}.pem`, ...more];
    execFileSync(rigProgram('openssl'), args, { cwd: this.#folder, stdio: 'pipe' });
  }

  #review({ apiVersion, kind, spec: { token } }) {
    const user = this.#tokens.get(token) ?? this.iamIdentities.get(signerOf(token, this.clusterId));
    return json({ apiVersion, kind, status: { authenticated: user !== undefined, user } });
  }
}
