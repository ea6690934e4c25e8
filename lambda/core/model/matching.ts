// Which Node, and which Events, are an instance's.
import { group as groupBy } from 'd3-array';
import { compact } from 'es-toolkit';
import type { Failure } from '../diagnosis/types.js';
import type { Instance } from './ec2.js';
import type { ClusterNode, NodeEvent } from './kubernetes.js';
import { SECOND } from '../util/time.js';
import type { Watch } from './watch.js';

const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';

/** A kubelet reports other Events, such as `Starting`, before it has registered. */
const REGISTRATION_REASONS = new Set(['RegisteredNode', 'Synced', 'NodeReady', 'DeletingNode', 'RemovingNode']);

/** `hcloud://bm-1` is a dedicated server, which the Cloud API does not list. */
const ID_IN_PROVIDER_ID = /^(?:aws:\/\/|openstack:\/\/|hcloud:\/\/\d+$)/;

/** Kubernetes and EC2 both round to the second. */
const ROUNDING = SECOND;

function hostLabel(name: string): string {
  const dot = name.indexOf('.');
  return (dot < 0 ? name : name.slice(0, dot)).toLowerCase();
}

/** Null without a providerID, and for one that holds only a name, as those of k3s, RKE2 and k0s do. */
export function instanceIdOf({ providerId }: Pick<ClusterNode, 'providerId'>): string | null {
  const last = providerId?.slice(providerId.lastIndexOf('/') + 1) ?? '';
  return ID_IN_PROVIDER_ID.test(providerId ?? '') || /^i-0\w+$|^i-[0-9a-f]{8}$/.test(last) ? last : null;
}

function isWorking(node: ClusterNode): boolean {
  return node.ready && !node.taints.includes(UNINITIALIZED_TAINT);
}

export function failureOf({ registered }: Watch, node: ClusterNode | undefined): Failure {
  if (node) return node.ready ? 'not-usable' : 'not-ready';
  return registered ? 'vanished' : 'never-registered';
}

/** The names under which the instance may have registered. */
export function possibleNames({ instance, nodeName, finding }: Watch): string[] {
  const dnsName = instance.privateDnsName ?? '';
  const domain = dnsName.slice(hostLabel(dnsName).length);
  const names = [
    nodeName,
    dnsName,
    hostLabel(dnsName),
    instance.id,
    instance.id + domain,
    ...(finding?.diagnosis.nodeNames ?? []),
  ];
  return [...new Set(compact(names))];
}

export class NodeIndex {
  private readonly byInstanceId = new Map<string, ClusterNode>();
  private readonly byLabelOrAddress = new Map<string, ClusterNode[]>();
  private readonly allHaveInstanceIds: boolean;

  constructor(readonly all: ClusterNode[]) {
    this.allHaveInstanceIds = all.every(instanceIdOf);
    for (const node of all) {
      const id = instanceIdOf(node);
      // After a rename one instance has two Nodes, and the working one counts.
      if (id && (isWorking(node) || !this.byInstanceId.has(id))) this.byInstanceId.set(id, node);
      for (const key of [hostLabel(node.name), ...node.addresses]) {
        const known = this.byLabelOrAddress.get(key);
        if (known) known.push(node);
        else this.byLabelOrAddress.set(key, [node]);
      }
    }
  }

  /**
   * By the instance id in its providerID. Addresses, and so names, are reused: they match only a Node without such an id
   * that has registered, or become Ready, since the launch.
   */
  match(instance: Instance): ClusterNode | undefined {
    const exact = this.byInstanceId.get(instance.id);
    if (exact || this.allHaveInstanceIds) return exact;
    const candidates = this.lookalikes(instance, []).filter(
      (node) =>
        !instanceIdOf(node) &&
        Math.max(node.createdAt, (node.ready && node.readyChangedAt) || 0) >= instance.firstLaunchedAt - ROUNDING,
    );
    return candidates.find(isWorking) ?? candidates[0];
  }

  /** As `match`, but only by id once the instance has left: its address may be another's by now. */
  nodeOf({ instance, leftAt }: Watch): ClusterNode | undefined {
    const node = this.match(instance);
    return leftAt === undefined || (node && instanceIdOf(node)) ? node : undefined;
  }

  /** Wider than `match`, for the guards: a kubelet can take over an older Node of its name, and then runs that Node's pods. */
  mayBe(watch: Watch): ClusterNode | undefined {
    return (
      this.byInstanceId.get(watch.instance.id) ??
      this.lookalikes(watch.instance, watch.finding?.diagnosis.nodeNames ?? []).find(
        (node) => !instanceIdOf(node) || node.ready,
      )
    );
  }

  private lookalikes(instance: Instance, otherNames: string[]): ClusterNode[] {
    const labels = [instance.id, instance.privateDnsName ?? instance.id, ...otherNames].map(hostLabel);
    return [...labels, ...instance.addresses].flatMap((key) => this.byLabelOrAddress.get(key) ?? []);
  }
}

export class EventIndex {
  private readonly byName: Map<string, NodeEvent[]>;

  constructor(events: NodeEvent[]) {
    this.byName = groupBy(events, ({ nodeName }) => nodeName);
  }

  /** Earlier Events under its names are about an earlier holder of its address. */
  about(watch: Watch): NodeEvent[] {
    if (this.byName.size === 0) return [];
    const since = watch.instance.firstLaunchedAt - ROUNDING;
    return possibleNames(watch).flatMap((name) => this.byName.get(name)?.filter(({ at }) => at >= since) ?? []);
  }

  registration(watch: Watch): NodeEvent | undefined {
    return this.about(watch).find(({ reason }) => REGISTRATION_REASONS.has(reason));
  }
}
