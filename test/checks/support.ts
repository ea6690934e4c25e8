import { simulatedInspector } from '../../cli/simulator/surroundings-inspector.js';
import { SIMULATED_DEFAULTS as DEFAULTS, surroundingsSchema } from '../../cli/simulator/surroundings.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { startChecks } from '../../lambda/core/evidence/checks/run.js';

export { DEFAULTS };
export const LAUNCH = Date.UTC(2026, 0, 1);
export const NAME = 'ip-10-0-0-5.ec2.internal';
export const NOT_EKS = { access: { kind: 'kubeconfig', secret: 'demo' } };
export const DEMO = { name: 'demo', expectProviderId: true, access: { kind: 'eks', createAccessEntry: false } };
export const BEHIND_PROXY = `#!/bin/bash\nexport HTTPS_PROXY=http://proxy.internal:3128\nnodeadm init\n`;
export const PRIVATE_IMAGE = { images: { 'ami-0sim': { name: 'golden', public: false } } };

export const anInstance = (overrides = {}) => ({
  id: 'i-0a1',
  state: 'running',
  stateReason: null,
  launchedAt: LAUNCH,
  firstLaunchedAt: LAUNCH,
  tags: {},
  type: 'm5.large',
  imageId: DEFAULTS.imageId,
  windows: false,
  zone: 'us-east-1a',
  vpcId: DEFAULTS.vpcId,
  subnetId: DEFAULTS.subnetId,
  securityGroupIds: [DEFAULTS.securityGroupId],
  profileArn: DEFAULTS.profileArn,
  privateDnsName: NAME,
  addresses: ['10.0.0.5'],
  publicIp: null,
  publicIpAutoAssigned: false,
  imds: { enabled: true, tokensRequired: true, hopLimit: 2 },
  ...overrides,
});

export const aNode = (overrides = {}) => ({
  name: NAME,
  providerId: 'aws:///us-east-1a/i-0a1',
  createdAt: LAUNCH + 60_000,
  ready: false,
  readyChangedAt: null,
  taints: [],
  addresses: [],
  problems: [],
  ...overrides,
});

export const aSubject = (instance, overrides = {}) => ({
  instance,
  tagged: true,
  controlPlane: false,
  names: [NAME, instance.id],
  node: null,
  events: [],
  clusterReadable: true,
  controlPlaneInstances: [],
  ...overrides,
});

/** A simulated account and cluster, healthy but for what `setUp` says. `broken` maps an action to its error. */
export function aWorld(setUp = {}) {
  const { account, cluster, userData = DEFAULTS.userData, broken = {}, inspector: overrides } = setUp;
  const calls = [];
  const answer = async (action, value?) => {
    calls.push(action);
    const fault = broken[action];
    if (fault) throw typeof fault === 'string' ? new ServiceError(action, fault, fault) : fault;
    return value;
  };
  const surroundings = surroundingsSchema.parse(account);
  const inspector = { ...simulatedInspector({ surroundings, request: answer, statusOf: () => 'ok' }), ...overrides };
  const bytesOf = (data) => data && Buffer.from(data);
  const pods = (setUp.pods ?? []).map((pod) => ({ namespace: 'kube-system', ...pod }));
  const ports = {
    inspector,
    compute: {
      userData: async (id) =>
        answer('ec2:DescribeInstanceAttribute', bytesOf(typeof userData === 'function' ? userData(id) : userData)),
    },
    cluster: {
      signingRequests: () => answer('kubernetes:csr', setUp.requests ?? []),
      systemPods: (_, namespace = 'kube-system') =>
        answer(
          `kubernetes:pods/${namespace}`,
          pods.filter((pod) => namespace === '*' || pod.namespace === namespace),
        ),
      awsAuthRoles: () => answer('kubernetes:aws-auth', setUp.awsAuth ?? null),
      version: () => answer('kubernetes:version', setUp.version ?? 'v1.33.2'),
    },
  };
  return { calls, inspector, checks: startChecks(ports, { ...DEMO, ...cluster }, DEFAULTS) };
}

/** `pass`, `not-checked`, `absent`, `proves CAUSE` or `suspects CAUSE`. */
export function verdictOf(check) {
  if (check?.status !== 'fail') return check?.status ?? 'absent';
  return `${check.proves ? 'proves' : 'suspects'} ${check.cause}`;
}

export async function inspect(setUp = {}) {
  const { checks, calls } = aWorld(setUp);
  const result = await checks.run(aSubject(anInstance(setUp.instance), setUp.subject));
  const failures = result.checks.filter(({ status }) => status === 'fail');
  return { ...result, calls, failures, check: (id) => result.checks.find((check) => check.id === id) };
}

/** Each row is what the check meets, the verdict, the set-up, and any words that its detail or advice must hold. */
export function judges(id, rows) {
  describe(`the ${id} check`, () => {
    for (const [situation, verdict, setUp, ...words] of rows) {
      it(`answers "${verdict}" for ${situation}`, async () => {
        const check = (await inspect(setUp)).check(id);
        expect(verdictOf(check)).toBe(verdict);
        for (const word of words) expect(`${check.detail} ${check.advice}`).toContain(word);
        if (check && check.status !== 'pass') expect(check.advice).toMatch(/`(?:aws|kubectl|eksctl|joinwatch) [^`]+`/);
        expect(JSON.stringify(check ?? '')).not.toMatch(/undefined|\[object/);
      });
    }
  });
}
