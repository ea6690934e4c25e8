// The simulated account: its machines, its clock and its outages. This is the truth that joinwatch tries to learn.
import { mapValues } from 'es-toolkit';
import type { ClusterConfig } from '../../lambda/core/config/config.js';
import { ClusterError, ServiceError } from '../../lambda/core/util/errors.js';
import { DAY, SECOND } from '../../lambda/core/util/time.js';
import { belongsTo, clustersNamedBy } from '../../lambda/core/model/membership.js';
import { clusterTagKeys } from '../../lambda/core/model/tags.js';
import type { Scenario } from './load.js';
import { EPOCH, Machine, shifted } from './machine.js';
import { MOMENTS, scenarioSchema, type InstanceSpec, type Service } from './scenario.js';

const SUCCESSOR_DELAY = 5 * SECOND;
const SUCCESSOR_JOIN_TIME = 90 * SECOND;
const FOUNDING = -60 * DAY;

const KUBERNETES_ERRORS = {
  unreachable: 'The connection to the API server was refused.',
  unauthorized: 'The API server answered 401 Unauthorized.',
  forbidden: 'The API server answered 403: nodes is forbidden.',
  incomplete: 'The API server answered 410: the list expired.',
  misconfigured: "The cluster's endpoint could not be found.",
};

export class World {
  /** Milliseconds from zero. */
  time = 0;
  readonly clock = { now: (): number => EPOCH + this.time };
  /** The scenario's instances and their successors. */
  readonly machines: Machine[] = [];
  /** Each cluster's first Ready node. */
  readonly founders: Machine[] = [];
  /** What joinwatch terminated, in order. */
  readonly terminated: Machine[] = [];
  calls: Record<string, number> = {};
  private readonly byId = new Map<string, Machine>();
  private readonly byGroup = new Map<string, Machine[]>();
  private readonly homes = new Map<Machine, ClusterConfig | undefined>();
  private readonly groupTagsSeen = new Map<string, Record<string, string>>();
  private readonly writtenIds: Set<string | undefined>;

  constructor(readonly scenario: Scenario) {
    this.writtenIds = new Set(scenario.instances.map(({ id }) => id));
    for (const spec of scenario.instances) {
      const count = spec.count ?? 1;
      // EC2 and its events give times in whole seconds.
      const offset = (index: number) => Math.floor((index * spec.spread) / count / SECOND) * SECOND;
      for (let index = 0; index < count; index++)
        this.machines.push(this.create(shifted(spec, offset(index)), spec.id));
    }
    for (const { name, selector } of scenario.firstNode ? scenario.config.clusters : []) {
      const tags = { [clusterTagKeys(name)[0] ?? name]: 'owned', ...selector };
      const { instances } = scenarioSchema.parse({ instances: [{ group: `${name}-founders`, tags, readyAt: '60s' }] });
      this.founders.push(...instances.map((spec) => this.create(shifted(spec, FOUNDING))));
    }
  }

  get everyMachine(): Iterable<Machine> {
    return this.byId.values();
  }

  machine(id: string): Machine | undefined {
    return this.byId.get(id);
  }

  inGroup(name: string): Machine[] {
    return this.byGroup.get(name) ?? [];
  }

  /** The cluster that it tries to join: by its own tags or, if they name none, by its group's. */
  homeOf(machine: Machine): ClusterConfig | undefined {
    if (!this.homes.has(machine)) {
      const { clusters } = this.scenario.config;
      const { group } = machine.spec;
      const inherits = group !== undefined && clustersNamedBy(machine.tags).length === 0;
      const own = clusters.find((cluster) => belongsTo(cluster, machine.tags));
      this.homes.set(
        machine,
        own ?? (inherits ? clusters.find((cluster) => belongsTo(cluster, this.groupTags(group, cluster))) : undefined),
      );
    }
    return this.homes.get(machine);
  }

  /** As written, or else the tags that mark its instances as this cluster's. */
  groupTags(name: string, cluster: ClusterConfig): Record<string, string> {
    const key = `${cluster.name} ${name}`;
    let tags = this.scenario.groups[name]?.tags ?? this.groupTagsSeen.get(key);
    if (!tags) {
      const member = this.inGroup(name).find((machine) => belongsTo(cluster, machine.tags));
      const marks = ([tag, value]: [string, string]) =>
        tag in (cluster.selector ?? {}) || clustersNamedBy({ [tag]: value }).includes(cluster.name);
      tags = Object.fromEntries(Object.entries(member?.tags ?? {}).filter(marks));
      this.groupTagsSeen.set(key, tags);
    }
    return tags;
  }

  outage(service: Service, time = this.time): Scenario['outages'][number] | undefined {
    return this.outagesAt(time).find((outage) => outage.service === service && outage.zone === undefined);
  }

  get disruptedZones(): string[] {
    return this.outagesAt(this.time).flatMap(({ zone }) => zone ?? []);
  }

  get groupNames(): string[] {
    return [...new Set([...Object.keys(this.scenario.groups), ...this.byGroup.keys()])];
  }

  private outagesAt(time: number): Scenario['outages'] {
    return this.scenario.outages.filter(({ from, to = Infinity }) => from <= time && time < to);
  }

  /** Counts what the real adapter would send, takes its time, and fails while the service is out. */
  readonly request = (action: string, requests = 1): Promise<void> => {
    const service = action.slice(0, action.indexOf(':')) as Service;
    const outage = this.outage(service);
    const sent = outage ? Math.min(requests, 1) : requests;
    if (sent > 0) this.calls[action] = (this.calls[action] ?? 0) + sent;
    const { latency } = this.scenario;
    this.time += sent * (latency[action] ?? latency[service] ?? 0);
    if (!outage || sent === 0) return Promise.resolve();
    const { fault } = outage;
    return Promise.reject(
      service === 'kubernetes'
        ? new ClusterError(fault, KUBERNETES_ERRORS[fault])
        : new ServiceError(action, 'unavailable', 'the service is unavailable'),
    );
  };

  /** As its owner would: the instance goes, and another is launched. */
  replace(machine: Machine): void {
    machine.replacedAt = this.time;
    this.terminated.push(machine);
    this.launchSuccessor(machine, this.time);
  }

  /** Karpenter launches another for each claim that has timed out by then. */
  relaunchTimedOut(upTo: number): void {
    // The loop goes on to the successors that it adds.
    for (const machine of this.machines)
      if (machine.timesOutAt <= upTo && machine.timesOutAt === machine.endsAt)
        this.launchSuccessor(machine, machine.endsAt);
  }

  launchSuccessor(machine: Machine, vacatedAt: number): void {
    if (machine.hasSuccessor) return;
    machine.hasSuccessor = true;
    const launchAt = vacatedAt + SUCCESSOR_DELAY;
    const spec = shifted(machine.spec, launchAt - machine.spec.launchAt);
    if (this.scenario.replacements === 'join') {
      for (const moment of MOMENTS) spec[moment] = undefined;
      const readyAt = launchAt + SUCCESSOR_JOIN_TIME;
      Object.assign(spec, {
        readyAt,
        logs: {},
        status: 'ok',
        warmPool: false,
        node: { ...spec.node, name: undefined, taints: {}, resources: mapValues(spec.node.resources, () => readyAt) },
      });
    }
    this.machines.push(this.create(spec, undefined, machine));
  }

  private create(spec: InstanceSpec, writtenId?: string, predecessor?: Machine): Machine {
    const serial = this.byId.size;
    let id = writtenId ?? `i-05${serial.toString(16).padStart(15, '0')}`;
    while (writtenId === undefined && this.writtenIds.has(id)) id += '0';
    const machine = new Machine(id, serial, spec, predecessor, this.scenario.nodePools[spec.nodePool ?? '']?.autoMode);
    this.byId.set(id, machine);
    if (spec.group !== undefined) {
      if (!this.byGroup.has(spec.group)) this.byGroup.set(spec.group, []);
      this.inGroup(spec.group).push(machine);
    }
    return machine;
  }
}
