import { quoteForShell } from '../../util/shell.js';
import { CLUSTER_API_ROLE_TAG } from '../tags.js';
import type { Owner } from './owner.js';
import { unmanaged } from './unmanaged.js';

/** Only there if someone has put it into `additionalTags`. */
const DEPLOYMENT_TAG = 'cluster.x-k8s.io/deployment-name';
/** Kubernetes adds one for the MachineSet and one for the Machine, from an alphabet without vowels. */
const RANDOM_SUFFIXES = /(-[b-df-hj-np-tv-xz24-9]{5,10})?-[b-df-hj-np-tv-xz24-9]{5}$/;

export const clusterApi: Owner = {
  name: 'Cluster API',
  owns: (tags) => CLUSTER_API_ROLE_TAG in tags,
  groupOf: (tags) =>
    tags[DEPLOYMENT_TAG] ?? (tags.MachineName?.split('/').at(-1) ?? tags.Name)?.replace(RANDOM_SUFFIXES, ''),
  knownFacts: ({ instance }) => ({ owner: 'cluster-api', machine: instance.tags.MachineName }),
  replaceByHand(machine, snapshot) {
    const [namespace, name] = machine.instance.tags.MachineName?.split('/').map(quoteForShell) ?? [];
    if (name === undefined) return unmanaged.replaceByHand(machine, snapshot);
    return `\`kubectl delete machine --namespace ${namespace} ${name}\` in the management cluster`;
  },
  replacement: 'Cluster API owns it, and a MachineHealthCheck is the way to have it replaced.',
};
