// The integration rig. Ask for what a test file needs at its top; it starts before the first test and stops after
// the last. Outside jest, use `await new AwsRig().start()` and `stop()`.
//
//   const aws = useAws();
//   const kube = useKubernetes('demo');
//
//   beforeAll(async () => {
//     aws.eksClusters.set('demo', kube.asEksCluster());
//     await kube.grantJoinwatch('testing');
//     const [good, bad] = await launchGroup(aws, { name: 'workers', size: 2, tags: { 'eks:cluster-name': 'demo' } });
//     await kube.addNode({ name: 'worker-1', instanceId: good });
//     aws.consoles.set(bad, 'Kernel panic - not syncing');
//     aws.agents.set(bad, { output: writeCollectorReply(sources) });
//   });
//
// The proxy and the token webhook run in the test's own process, so a child process must be awaited, never run
// with spawnSync. Give it `aws.env(accessKey)`; `aws.calls` then shows what each key asked for.
import { AwsRig } from './aws.js';
import { KubernetesRig } from './kubernetes.js';

export { AwsRig, KubernetesRig };
export { groupMembers, launchGroup, makeTable } from './resources.js';
export { rigProgram, until } from './servers.js';

/** Also points this process's SDK clients at the rig: those made in a hook or a test, not at the top of the file. */
export function useAws(): AwsRig {
  const aws = new AwsRig();
  beforeAll(async () => {
    await aws.start();
    Object.assign(process.env, aws.env());
  });
  afterAll(() => aws.stop());
  return aws;
}

export function useKubernetes(clusterId?: string): KubernetesRig {
  const kube = new KubernetesRig(clusterId);
  beforeAll(() => kube.start());
  afterAll(() => kube.stop());
  return kube;
}
