import { fileURLToPath } from 'node:url';
import { loadScenario } from '../../cli/simulator/load.js';
import { Simulation } from '../../cli/simulator/simulation.js';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { replay as replayInline, worker } from '../support/replay.js';
import { aNode, inspect, LAUNCH, NAME } from './support.js';

const GRACE_AND_A_LITTLE = (8 * 60 + 90) * 1000;

async function replay(name) {
  const path = fileURLToPath(new URL(`../../events/scenarios/check-${name}.json`, import.meta.url));
  const { delivered, world } = await new Simulation(loadScenario(path)).run();
  return { ...[...delivered.values()][0], terminated: world.terminated };
}

describe('with an empty console and no SSM', () => {
  it.each([
    ['closed-security-group', 'api-unreachable', 'authorize-security-group-ingress --group-id sg-0cluster'],
    ['unmapped-role', 'node-unauthorized', '--principal-arn arn:aws:iam::111122223333:role/gpu-node'],
    ['missing-route', 'api-unreachable', 'create-route --route-table-id rtb-0new'],
    ['wrong-user-data', 'userdata-invalid', 'NodeConfig'],
  ])('the alert for %s names %s and its fix, and nothing is replaced', async (name, cause, fix) => {
    const { alert, time, terminated } = await replay(name);
    expect(alert).toMatchObject({ kind: 'opened', cause, confidence: 'high' });
    expect(alert.nextSteps.join('\n')).toContain(fix);
    expect(time).toBeLessThanOrEqual(GRACE_AND_A_LITTLE);
    expect(terminated).toEqual([]);
  });

  it('a transit gateway is not blamed', async () => {
    expect((await replay('transit-gateway')).alert.cause).toBe('unknown');
  });

  it('the alert says that the image changed', async () => {
    expect((await replay('changed-image')).alert.changes).toEqual([
      { field: 'image', before: 'ami-0sim', after: 'ami-0new' },
      { field: 'template version', before: '1', after: '2' },
    ]);
  });
});

describe('diagnosis of what the cluster and EC2 show', () => {
  const message =
    'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized';
  const noCni = { node: aNode({ problems: [{ type: 'Ready', status: 'False', reason: 'KubeletNotReady', message }] }) };
  const tainted = { node: aNode({ ready: true, taints: ['node.cloudprovider.kubernetes.io/uninitialized'] }) };
  const events = [
    ['RegisteredNode', `Node ${NAME} event: Registered Node ${NAME} in Controller`],
    ['DeletingNode', `Deleting node ${NAME} because it does not exist in the cloud provider`],
  ].map(([reason, message], index) => ({
    nodeName: NAME,
    reason,
    message,
    reporter: 'controller',
    at: LAUNCH + index,
  }));
  const pods = [
    {
      name: 'aws-node-x1',
      phase: 'Pending',
      ready: false,
      reason: 'ImagePullBackOff',
      message: 'Back-off pulling image "amazon-k8s-cni:v1"',
    },
  ];
  const request = (signer) => [
    {
      name: 'csr-x1',
      signer,
      username: 'system:bootstrap:abcdef',
      commonName: `system:node:${NAME}`,
      status: 'pending',
      createdAt: LAUNCH,
    },
  ];
  const ended = (stateReason) => ({ state: 'terminated', stateReason });

  it.each([
    ['cni-not-ready', 'not-ready', { subject: noCni }],
    ['cni-not-ready', 'not-ready', { subject: noCni, requests: request('kubernetes.io/kubelet-serving') }],
    ['image-pull-failed', 'not-ready', { subject: noCni, pods }],
    ['node-uninitialized', 'not-ready', { subject: tainted }],
    ['node-deleted-by-ccm', 'vanished', { subject: { events } }],
    ['csr-not-approved', 'never-registered', { requests: request('kubernetes.io/kube-apiserver-client-kubelet') }],
    ['launch-rejected', undefined, { instance: ended('Client.InternalError: Client error on launch') }],
  ])('names %s (failure: %s)', async (cause, failure, setUp) => {
    const { sources, checks } = await inspect(setUp);
    const diagnosis = diagnose({ sources, facts: { failure, checks } });
    expect(diagnosis.cause).toBe(cause);
    expect(diagnosis.confidence).not.toBe('low');
  });

  it('does not blame the cloud controller for deleting the Node of a terminated instance', async () => {
    const instance = ended('Client.UserInitiatedShutdown: User initiated shutdown');
    const { sources, checks } = await inspect({ instance, subject: { events } });
    expect(diagnose({ sources, facts: { checks } }).cause).not.toBe('node-deleted-by-ccm');
  });
});

it.each(['ubuntu-noble-24.04', 'Flatcar-stable-4081.2.0-hvm', 'talos-v1.9.0', 'Windows_Server-2022-English-Core'])(
  'gives an instance on %s user data that suits it',
  async (name) => {
    const { instances } = await replayInline({
      until: '10m',
      instances: [worker()],
      account: { images: { 'ami-0sim': { name } } },
    });
    expect(instances).toMatchObject([{ cause: 'unknown' }]);
  },
);
