// The least that cluster.ts needs. /version and access reviews need no rule: Kubernetes allows them to everyone.
import type { Mode } from '../../core/config/config.js';

/** The Kubernetes group that the stack's access entry puts the reconciler's role in. */
export const RBAC_GROUP = 'joinwatch';

const NAME = 'joinwatch';
const API_GROUP = 'rbac.authorization.k8s.io';

export type RbacSubject =
  { kind: 'Group' | 'User'; name: string } | { kind: 'ServiceAccount'; name: string; namespace: string };

const rule = (apiGroup: string, resource: string, verb = 'list') => ({
  apiGroups: [apiGroup],
  resources: [resource],
  verbs: [verb],
});
type Rule = ReturnType<typeof rule> & { resourceNames?: string[] };

export interface RbacOptions {
  subject?: RbacSubject;
  mode?: Mode;
  /** Pods in kube-system, in place of all namespaces. */
  systemPodsOnly?: boolean;
  /** A Role needs its namespace to exist, so the network plugin's must be asked for. */
  networkNamespace?: string;
}

function grantsFor({ mode, systemPodsOnly, networkNamespace }: RbacOptions): { namespace?: string; rules: Rule[] }[] {
  const pods = [rule('', 'pods')];
  const awsAuth = { ...rule('', 'configmaps', 'get'), resourceNames: ['aws-auth'] };
  const everywhere = [
    rule('', 'nodes'),
    rule('certificates.k8s.io', 'certificatesigningrequests'),
    rule('karpenter.sh', 'nodeclaims'),
    rule('karpenter.sh', 'nodepools'),
    ...(systemPodsOnly ? [] : pods),
    // In the same role as the rest, so that applying it for another mode takes this away.
    ...(mode === 'replace' ? [rule('karpenter.sh', 'nodeclaims', 'delete')] : []),
  ];
  return [
    { rules: everywhere },
    // Nodes and NodeClaims have no namespace, so their Events are filed here.
    { namespace: 'default', rules: [rule('', 'events')] },
    { namespace: 'kube-system', rules: [...(systemPodsOnly ? pods : []), awsAuth] },
    ...(networkNamespace ? [{ namespace: networkNamespace, rules: pods }] : []),
  ];
}

/** Roles, each followed by its binding. */
export function rbacManifest(options: RbacOptions = {}): object[] {
  const { subject = { kind: 'Group', name: RBAC_GROUP } } = options;
  const apiVersion = `${API_GROUP}/v1`;
  const subjects = [subject.kind === 'ServiceAccount' ? subject : { apiGroup: API_GROUP, ...subject }];
  return grantsFor(options).flatMap(({ namespace, rules }) => {
    const kind = namespace === undefined ? 'ClusterRole' : 'Role';
    const metadata = { name: NAME, ...(namespace && { namespace }), labels: { 'app.kubernetes.io/name': NAME } };
    return [
      { apiVersion, kind, metadata, rules },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: API_GROUP, kind, name: NAME }, subjects },
    ];
  });
}
