// The least that cluster.ts needs. /version needs no rule: Kubernetes lets everyone read it.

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

const GRANTS: { namespace?: string; rules: Rule[] }[] = [
  { rules: [rule('', 'nodes'), rule('certificates.k8s.io', 'certificatesigningrequests')] },
  // Nodes have no namespace, so Kubernetes files their Events here.
  { namespace: 'default', rules: [rule('', 'events')] },
  {
    namespace: 'kube-system',
    rules: [rule('', 'pods'), { ...rule('', 'configmaps', 'get'), resourceNames: ['aws-auth'] }],
  },
];

/** Roles, each followed by its binding. A Role needs its namespace to exist, so the network plugin's must be asked for. */
export function rbacManifest(subject: RbacSubject = { kind: 'Group', name: RBAC_GROUP }, network?: string): object[] {
  const apiVersion = `${API_GROUP}/v1`;
  const subjects = [subject.kind === 'ServiceAccount' ? subject : { apiGroup: API_GROUP, ...subject }];
  const grants = network ? [...GRANTS, { namespace: network, rules: [rule('', 'pods')] }] : GRANTS;
  return grants.flatMap(({ namespace, rules }) => {
    const kind = namespace === undefined ? 'ClusterRole' : 'Role';
    const metadata = { name: NAME, ...(namespace && { namespace }), labels: { 'app.kubernetes.io/name': NAME } };
    return [
      { apiVersion, kind, metadata, rules },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: API_GROUP, kind, name: NAME }, subjects },
    ];
  });
}
