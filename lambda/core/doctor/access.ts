// Whether the reconciler can read its cluster, and the fix that suits the way in which it signs in.
import type { ClusterConfig } from '../config/config.js';
import { attempt, ClusterError, ServiceError } from '../util/errors.js';
import type { ClusterNode } from '../model/kubernetes.js';
import type { Cluster } from '../model/ports.js';
import { quoteForShell } from '../util/shell.js';
import { plural } from '../util/strings.js';
import { outcomesOf, type TestResult } from './protocol.js';

const ANY_NODE = 'joinwatch-doctor';

const applyRbac = ({ mode }: ClusterConfig) =>
  `Run \`joinwatch rbac${mode === 'replace' ? ' --mode replace' : ''} | kubectl apply -f -\``;

export function fixForAws(error: Error): string {
  return error instanceof ServiceError && error.fault === 'denied'
    ? `Let the function's role call ${error.action}. The stack grants it, so look for a service control policy or a permissions boundary.`
    : 'Try again in a minute. If it lasts, check AWS Health, and deploy again to restore anything that was deleted.';
}

export async function testAccess(
  api: Cluster,
  cluster: ClusterConfig,
  roleArn: string,
): Promise<{ nodes?: ClusterNode[]; results: TestResult[] }> {
  const { pass, fail } = outcomesOf('kubernetes');
  const nodes = await attempt(api.nodes());
  if (nodes instanceof Error) return { results: [fail(nodes.message, fixFor(nodes, cluster, roleArn))] };

  const others: Promise<unknown>[] = [
    api.nodeEvents([ANY_NODE]),
    api.signingRequests(),
    api.systemPods(ANY_NODE),
    api.awsAuthRoles(),
  ];
  const refusal = (await Promise.all(others.map(attempt))).find((result) => result instanceof Error);
  const listed = `Listed ${plural(nodes.length, 'Node')}${cluster.privateApi ? ' through the reader' : ''}`;
  return {
    nodes,
    results: [
      refusal
        ? fail(`${listed}, but ${refusal.message}`, fixFor(refusal, cluster, roleArn))
        : pass(`${listed}, and can read Events, signing requests and system pods.`),
      ...(refusal ? [] : await testOptionalAccess(api, cluster, roleArn)),
    ],
  };
}

/** joinwatch works without any of this, only less well, so nothing here fails. */
async function testOptionalAccess(api: Cluster, cluster: ClusterConfig, roleArn: string): Promise<TestResult[]> {
  const [pods, karpenter] = await Promise.all([
    attempt(api.systemPods(ANY_NODE, '*')),
    attempt(testKarpenter(api, cluster)),
  ]);
  const lacking = (id: string, loss: string, error: Error) => [
    outcomesOf(id).warn(`${loss}: ${error.message}`, fixFor(error, cluster, roleArn)),
  ];
  return [
    ...(pods instanceof Error
      ? lacking('pods', 'Alerts can neither count pending pods nor name a failing pod outside kube-system', pods)
      : []),
    ...(karpenter instanceof Error
      ? lacking(
          'karpenter',
          'If the cluster has Karpenter or Auto Mode, their failed launches are missed and their machines are never replaced',
          karpenter,
        )
      : karpenter),
  ];
}

async function testKarpenter(api: Cluster, cluster: ClusterConfig): Promise<TestResult[]> {
  const { pass, warn } = outcomesOf('karpenter');
  const claims = await api.nodeClaims();
  if (claims === null) return [];
  const [pools, canDelete] = await Promise.all([api.nodePools(), api.canDeleteNodeClaims()]);
  const listed = `Listed ${plural(claims.length, 'NodeClaim')} and ${plural(pools.length, 'NodePool')}`;
  if (canDelete === (cluster.mode === 'replace'))
    return [pass(`${listed}${canDelete ? ', and can delete claims' : ''}.`)];
  const mismatch = canDelete
    ? `can also delete claims, which ${cluster.mode} mode does not need`
    : 'cannot delete claims, so their machines are never replaced';
  return [warn(`${listed}, but ${mismatch}.`, `${applyRbac(cluster)}.`)];
}

function fixFor(error: Error, cluster: ClusterConfig, roleArn: string): string {
  switch (error instanceof ClusterError ? error.fault : 'misconfigured') {
    case 'unauthorized':
      return howToSignIn(cluster, roleArn);
    case 'forbidden':
      return `${applyRbac(cluster)}, and check that joinwatch signs in as a member of the Kubernetes group \`joinwatch\`.`;
    case 'unreachable':
      return cluster.privateApi
        ? `Check that the API is up, and that its security group admits the reader on port ${cluster.privateApi.port} from ${cluster.privateApi.subnetIds.join(', ')}.`
        : 'Check that the API is up with `kubectl get --raw /readyz`. If it is private, or open to listed addresses only, set `privateApi` and deploy again.';
    case 'incomplete':
      return "Check the API server's load and etcd's health, and that no proxy answers in its place.";
    case 'misconfigured':
      return howToConfigure(cluster);
  }
}

function howToSignIn({ name, access }: ClusterConfig, roleArn: string): string {
  switch (access.kind) {
    case 'eks':
      return `Run \`aws eks create-access-entry --cluster-name ${quoteForShell(name)} --principal-arn ${quoteForShell(roleArn)} --kubernetes-groups joinwatch\`. In CONFIG_MAP mode, run \`eksctl create iamidentitymapping --cluster ${quoteForShell(name)} --arn ${quoteForShell(roleArn)} --group joinwatch --username joinwatch\` instead.`;
    case 'kubeconfig':
      return `Store a kubeconfig with a valid token or certificate: \`aws secretsmanager put-secret-value --secret-id ${quoteForShell(access.secret)} --secret-string file://joinwatch.kubeconfig\`.`;
    case 'iam-authenticator':
      return `Map ${roleArn} to the group \`joinwatch\` in aws-iam-authenticator, and check that its clusterID is ${access.clusterId}.`;
  }
}

function howToConfigure({ name, access }: ClusterConfig): string {
  switch (access.kind) {
    case 'eks':
      return `Check that ${name} is an active EKS cluster in this account and region. Any other cluster needs \`kubeconfig\` or \`endpoint\`.`;
    case 'kubeconfig':
      return `Check that the secret ${access.secret} exists in this region, and holds a kubeconfig with its CA and credentials embedded.`;
    case 'iam-authenticator':
      return 'Check `endpoint` and `certificateAuthority` against `kubectl config view --minify --flatten`, and deploy again.';
  }
}
