// One simulated instance: what EC2, Auto Scaling and Kubernetes would say of it at any time.
import { mapValues, omit } from 'es-toolkit';
import type { GroupMember, Instance } from '../../lambda/core/model/ec2.js';
import type { ClusterNode, NodeEvent } from '../../lambda/core/model/kubernetes.js';
import { HOUR, MINUTE, SECOND } from '../../lambda/core/util/time.js';
import { AUTO_MODE_TAG, AUTO_SCALING_GROUP_TAG } from '../../lambda/core/model/tags.js';
import { MOMENTS, type InstanceSpec } from './scenario.js';
import { SIMULATED_DEFAULTS } from './surroundings.js';

/** The instant that scenarios call zero. */
export const EPOCH = Date.UTC(2026, 0, 5, 9);

const SHUTDOWN_TIME = 30 * SECOND;
const REGISTRATION_TIMEOUT = 15 * MINUTE;
const STATE_REASONS = {
  spot: 'Server.SpotInstanceTermination: Spot instance termination',
  other: 'Client.UserInitiatedShutdown: User initiated shutdown',
};

/** The same life, begun `by` later. */
export function shifted(spec: InstanceSpec, by: number): InstanceSpec {
  const [taints, resources] = [
    mapValues(spec.node.taints, (at) => at + by),
    mapValues(spec.node.resources, (at) => at + by),
  ];
  const moved = { ...spec, launchAt: spec.launchAt + by, node: { ...spec.node, taints, resources } };
  for (const moment of MOMENTS) if (spec[moment] !== undefined) moved[moment] = spec[moment] + by;
  return moved;
}

/** Its methods take scenario time, and give epoch instants as the ports do. */
export class Machine {
  readonly address: string;
  readonly dnsName: string;
  tags: Record<string, string>;
  /** When joinwatch took it out of its group. */
  detachedAt: number | undefined;
  /** Its owner has launched another in its place. */
  hasSuccessor = false;
  /** When joinwatch terminated it. */
  replacedAt: number | undefined;

  constructor(
    readonly id: string,
    private readonly serial: number,
    readonly spec: InstanceSpec,
    /** The instance that it was launched to replace. */
    readonly predecessor?: Machine,
    autoMode = false,
  ) {
    this.address = `10.0.${1 + Math.floor(serial / 250)}.${4 + (serial % 250)}`;
    this.dnsName = `ip-${this.address.replaceAll('.', '-')}.ec2.internal`;
    const { group, nodePool, templateVersion } = spec;
    const fromPool = autoMode ? { [AUTO_MODE_TAG]: nodePool } : { 'karpenter.k8s.aws/ec2nodeclass': 'default' };
    const fromOwner = group
      ? { [AUTO_SCALING_GROUP_TAG]: group }
      : nodePool && { 'karpenter.sh/nodepool': nodePool, ...fromPool };
    const template = {
      'aws:ec2launchtemplate:id': `lt-${group ?? nodePool}`,
      'aws:ec2launchtemplate:version': String(templateVersion),
    };
    this.tags = { ...(fromOwner && { ...fromOwner, ...template }), ...spec.tags } as Record<string, string>;
  }

  get endsAt(): number {
    return Math.min(this.spec.terminateAt ?? Infinity, this.replacedAt ?? Infinity, this.timesOutAt);
  }

  /** When Karpenter deletes it for not having registered. */
  get timesOutAt(): number {
    const { nodePool, launchAt, registerAt = Infinity, readyAt = Infinity } = this.spec;
    const at = launchAt + REGISTRATION_TIMEOUT;
    return nodePool !== undefined && Math.min(registerAt, readyAt) >= at ? at : Infinity;
  }

  get claimName(): string {
    return `${this.spec.nodePool}-${this.serial.toString(36).padStart(5, '0')}`;
  }

  detach(time: number): void {
    this.detachedAt = time;
    this.tags = omit(this.tags, [AUTO_SCALING_GROUP_TAG]);
  }

  /** Infinity if it never does. */
  get registersAt(): number {
    const at = Math.min(this.spec.registerAt ?? Infinity, this.spec.readyAt ?? Infinity);
    return at < this.endsAt ? at : Infinity;
  }

  get nodeName(): string {
    return this.spec.node.name ?? this.dnsName;
  }

  isAlive(time: number): boolean {
    return this.spec.launchAt <= time && time < this.endsAt;
  }

  /** Undefined before its launch, and from an hour after its end. */
  describe(time: number): Instance | undefined {
    const { spec, endsAt } = this;
    if (time < spec.launchAt || time >= endsAt + HOUR) return undefined;
    const alive = time < endsAt;
    const hasPublicIp = alive && spec.publicIp;
    return {
      id: this.id,
      state: alive ? 'running' : time < endsAt + SHUTDOWN_TIME ? 'shutting-down' : 'terminated',
      stateReason: alive ? null : (spec.stateReason ?? STATE_REASONS[spec.terminatedBy === 'spot' ? 'spot' : 'other']),
      launchedAt:
        EPOCH +
        (spec.restartAt !== undefined && spec.restartAt <= Math.min(time, endsAt) ? spec.restartAt : spec.launchAt),
      firstLaunchedAt: EPOCH + spec.launchAt,
      tags: this.tags,
      type: spec.type,
      imageId: spec.image,
      windows: spec.windows,
      zone: spec.zone,
      vpcId: alive ? SIMULATED_DEFAULTS.vpcId : null,
      subnetId: alive ? spec.subnet : null,
      securityGroupIds: alive ? spec.securityGroups : [],
      profileArn: alive ? spec.profile : null,
      privateDnsName: alive ? this.dnsName : null,
      addresses: alive ? [this.address] : [],
      publicIp: hasPublicIp ? `192.0.2.${1 + (this.serial % 250)}` : null,
      publicIpAutoAssigned: hasPublicIp,
      imds: { enabled: true, tokensRequired: true, hopLimit: 2 },
    };
  }

  membership(time: number): GroupMember | undefined {
    const { group, warmPool, inServiceAt, scaleInProtection } = this.spec;
    if (group === undefined || !this.isAlive(time) || this.detachedAt !== undefined) return undefined;
    const held = time < (inServiceAt ?? (warmPool ? Infinity : 0));
    return {
      id: this.id,
      lifecycle: held ? (warmPool ? 'Warmed:Running' : 'Pending:Wait') : 'InService',
      protectedFromScaleIn: scaleInProtection,
    };
  }

  node(time: number): ClusterNode | undefined {
    const { readyAt = Infinity, notReadyAt = Infinity, node, zone } = this.spec;
    if (time < this.registersAt || time >= this.nodeEndsAt) return undefined;
    const lostAt = Math.min(notReadyAt >= readyAt ? notReadyAt : Infinity, this.endsAt);
    const ready = readyAt <= time && time < lostAt;
    return {
      name: this.nodeName,
      providerId: node.providerId === true ? `aws:///${zone}/${this.id}` : node.providerId || null,
      createdAt: EPOCH + this.registersAt,
      ready,
      readyChangedAt: EPOCH + (ready ? readyAt : time >= lostAt ? lostAt : this.registersAt),
      taints: [
        ...(ready ? [] : ['node.kubernetes.io/not-ready']),
        ...(node.uninitialized ? ['node.cloudprovider.kubernetes.io/uninitialized'] : []),
        ...Object.entries(node.taints).flatMap(([key, removedAt]) => (time < removedAt ? key : [])),
      ],
      resources: Object.entries(node.resources).flatMap(([name, advertisedAt]) => (time < advertisedAt ? [] : name)),
      addresses: [this.address],
      problems: ready
        ? []
        : [{ type: 'Ready', status: 'False', reason: 'KubeletNotReady', message: node.notReadyMessage }],
    };
  }

  /** Those of the last hour, as the API server keeps them. */
  nodeEvents(time: number): NodeEvent[] {
    const { nodeName, registersAt, nodeEndsAt } = this;
    if (time < registersAt) return [];
    const readyAt = this.spec.readyAt ?? Infinity;
    const happenings: [number, string, string, string][] = [
      [
        registersAt,
        'RegisteredNode',
        'node-controller',
        `Node ${nodeName} event: Registered Node ${nodeName} in Controller`,
      ],
      [
        readyAt < Math.min(nodeEndsAt, this.endsAt) ? readyAt : Infinity,
        'NodeReady',
        'kubelet',
        `Node ${nodeName} status is now: NodeReady`,
      ],
      [
        nodeEndsAt,
        'DeletingNode',
        'cloud-node-lifecycle-controller',
        `Deleting node ${nodeName} because it does not exist in the cloud provider`,
      ],
    ];
    return happenings
      .filter(([at]) => at <= time && time < at + HOUR)
      .map(([at, reason, reporter, message]) => ({ nodeName, reason, reporter, message, at: EPOCH + at }));
  }

  private get nodeEndsAt(): number {
    return Math.min(this.spec.nodeDeletedAt ?? Infinity, this.spec.node.outlivesInstance ? Infinity : this.endsAt);
  }
}
