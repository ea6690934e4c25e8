// The least that cluster.ts needs. /version needs no rule: Kubernetes lets everyone read it.

/** The Kubernetes group that the stack's access entry puts the reconciler's role in. */
export const RBAC_GROUP = 'joinwatch';

const NAME = 'joinwatch';
const API_GROUP = 'rbac.authorization.k8s.io';

export type RbacSubject =
  { kind: 'Group' | 'User'; name: string } | { kind: 'ServiceAccount'; name: string; namespace: string };

interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export interface RbacObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels: Record<string, string> };
  rules?: Rule[];
  roleRef?: { apiGroup: string; kind: string; name: string };
  subjects?: (RbacSubject & { apiGroup?: string })[];
}

const GRANTS: { namespace?: string; rules: Rule[] }[] = [
  {
    rules: [
      { apiGroups: [''], resources: ['nodes'], verbs: ['list'] },
      { apiGroups: ['certificates.k8s.io'], resources: ['certificatesigningrequests'], verbs: ['list'] },
    ],
  },
  // Nodes have no namespace, so Kubernetes files their Events here.
  { namespace: 'default', rules: [{ apiGroups: [''], resources: ['events'], verbs: ['list'] }] },
  {
    namespace: 'kube-system',
    rules: [
      { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
      { apiGroups: [''], resources: ['configmaps'], resourceNames: ['aws-auth'], verbs: ['get'] },
    ],
  },
];

/** A ClusterRole and two Roles, each followed by its binding. */
export function rbacManifest(subject: RbacSubject = { kind: 'Group', name: RBAC_GROUP }): RbacObject[] {
  const apiVersion = `${API_GROUP}/v1`;
  const subjects = [subject.kind === 'ServiceAccount' ? subject : { apiGroup: API_GROUP, ...subject }];
  return GRANTS.flatMap(({ namespace, rules }) => {
    const kind = namespace === undefined ? 'ClusterRole' : 'Role';
    const metadata = { name: NAME, ...(namespace && { namespace }), labels: { 'app.kubernetes.io/name': NAME } };
    return [
      { apiVersion, kind, metadata, rules },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: API_GROUP, kind, name: NAME }, subjects },
    ];
  });
}
