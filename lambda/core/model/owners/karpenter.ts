import { quoteForShell } from '../../util/shell.js';
import { MINUTE } from '../../util/time.js';
import type { Machine } from '../machine.js';
import type { Snapshot } from '../snapshot.js';
import { KARPENTER_TAGS, poolOf } from '../tags.js';
import type { Obstacle, Owner } from './owner.js';

const claimOf = ({ instance }: Machine, { karpenter }: Snapshot) => karpenter?.claims.get(instance.id);
const nodeClassOf = (machine: Machine, snapshot: Snapshot) =>
  claimOf(machine, snapshot)?.nodeClass.name ?? machine.instance.tags['karpenter.k8s.aws/ec2nodeclass'];

export const karpenter: Owner = {
  name: 'Karpenter',
  owns: (tags) => KARPENTER_TAGS.some((key) => key in tags),
  groupOf: poolOf,
  deletesUnregisteredAfter: 15 * MINUTE,
  knownFacts: (machine, snapshot) => ({
    owner: 'karpenter',
    nodeClaim: claimOf(machine, snapshot)?.name,
    nodeClass: nodeClassOf(machine, snapshot),
  }),
  replaceByHand(machine, snapshot) {
    const name = claimOf(machine, snapshot)?.name;
    const lookUp = `"$(kubectl get nodeclaims -o wide | awk '/${machine.instance.id}/ {print $1}')"`;
    return `\`kubectl delete nodeclaim ${name === undefined ? lookUp : quoteForShell(name)}\``;
  },
  rollBackTo(machine, snapshot) {
    const nodeClass = nodeClassOf(machine, snapshot);
    const patch = JSON.stringify({ spec: { amiSelectorTerms: [{ id: machine.instance.imageId }] } });
    return (
      nodeClass &&
      `Pin the last AMI that joined: \`kubectl patch ec2nodeclass ${quoteForShell(nodeClass)} --type merge -p ${quoteForShell(patch)}\`. If the class used an alias, set \`spec.amiFamily\` first.`
    );
  },
  replacement: {
    obstacle,
    wouldDrain(machine, snapshot) {
      const claim = claimOf(machine, snapshot);
      return claim !== undefined && claim.registered && claim.initializedAt === null;
    },
    // The claim's version makes the API server refuse if it has registered, or become usable, since we read it.
    async terminate({ cluster }, machine, snapshot) {
      const claim = claimOf(machine, snapshot);
      const result = claim ? await cluster.deleteNodeClaim(claim) : 'missing';
      if (result !== 'deleted')
        return result === 'changed' ? 'Its NodeClaim changed at the last moment.' : 'Its NodeClaim is gone already.';
    },
  },
};

function obstacle(machine: Machine, snapshot: Snapshot): Obstacle | undefined {
  const { claimsError } = snapshot;
  if (claimsError)
    return {
      detail: `NodeClaims could not be read: ${claimsError.message}`,
      fix: 'Run `joinwatch rbac --mode replace | kubectl apply -f -`.',
    };
  const claim = claimOf(machine, snapshot);
  if (!claim) return { detail: 'It has no NodeClaim in this cluster.' };
  if (claim.deleting) return { detail: 'Its NodeClaim is being deleted.', transient: true };
  return claim.nodePool === null
    ? { detail: 'Its NodeClaim has no node pool that would launch a successor.' }
    : undefined;
}
