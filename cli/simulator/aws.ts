// EC2, Auto Scaling and SSM, answered from the simulated world.
import { compact } from 'es-toolkit';
import type { ClusterConfig } from '../../lambda/core/config/config.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import type { Group } from '../../lambda/core/model/ec2.js';
import type { Commands, Compute, Scaling } from '../../lambda/core/model/ports.js';
import { SECOND } from '../../lambda/core/util/time.js';
import { writeCollectorReply } from './collector-reply.js';
import { EPOCH, type Machine } from './machine.js';
import { soundUserData } from './surroundings.js';
import type { World } from './world.js';

const CONSOLE_BUFFER = 64 * 1024;
const PAGE_SIZE = 1000;
const COLLECTOR_RUN_TIME = 20 * SECOND;

const distinct = (values: string[]) => [...new Set(values)];
const inChunksOf = (size: number, values: unknown[]) => Math.ceil(values.length / size);
export const inPagesOf = (size: number, values: unknown[]): number => Math.max(1, inChunksOf(size, values));

async function known(world: World, action: string, id: string): Promise<Machine> {
  await world.request(action);
  const machine = world.machine(id);
  if (!machine?.describe(world.time)) throw new ServiceError(action, 'not-found', `the instance ${id} does not exist`);
  return machine;
}

export function simulatedCompute(world: World): Compute {
  const action = 'ec2:DescribeInstances';
  const described = (machines: (Machine | undefined)[]) => compact(machines.map((each) => each?.describe(world.time)));
  const disrupted = () => new ServiceError(action, 'unavailable', 'an Availability Zone is disrupted');
  const pagesFor = (live: Machine[]) =>
    Math.max(1, Math.ceil((live.length + world.scenario.unrelatedInstances) / PAGE_SIZE));
  const alive = () => [...world.everyMachine].filter((machine) => machine.isAlive(world.time));
  async function requestByFilter(requests: number): Promise<void> {
    await world.request(action, requests);
    if (requests > 0 && world.disruptedZones.length > 0) throw disrupted();
  }
  return {
    async instances(ids) {
      await requestByFilter(inChunksOf(200, distinct(ids)));
      return described(distinct(ids).map((id) => world.machine(id)));
    },
    async instancesWithoutFilter(ids) {
      await world.request(action, inChunksOf(200, distinct(ids)));
      const found = described(distinct(ids).map((id) => world.machine(id)));
      if (found.some(({ zone }) => world.disruptedZones.includes(zone))) throw disrupted();
      if (found.length < distinct(ids).length) throw new ServiceError(action, 'not-found', 'an id does not exist');
      return found;
    },
    // The worst that EC2 does: it pages through every instance, the unrelated ones first, and filters each page.
    async taggedInstances(tagKeys, page = '0') {
      await requestByFilter(1);
      const [live, index] = [alive(), Number(page)];
      const start = index * PAGE_SIZE - world.scenario.unrelatedInstances;
      const onPage = live.slice(Math.max(0, start), Math.max(0, start + PAGE_SIZE));
      const instances = described(onPage.filter(({ tags }) => tagKeys.some((key) => key in tags)));
      return { instances, ...(index + 1 < pagesFor(live) && { next: String(index + 1) }) };
    },
    async liveInstances() {
      await requestByFilter(pagesFor(alive()));
      return described(alive());
    },
    consoleOutput: async (id) =>
      ((await known(world, 'ec2:GetConsoleOutput', id)).spec.logs.console ?? '').slice(-CONSOLE_BUFFER),
    async userData(id) {
      const { image, ...spec } = (await known(world, 'ec2:DescribeInstanceAttribute', id)).spec;
      const { userData = soundUserData(world.scenario.account.images[image]?.name) } = spec;
      return userData ? new TextEncoder().encode(userData) : null;
    },
    terminationProtected: async (id) =>
      (await known(world, 'ec2:DescribeInstanceAttribute', id)).spec.terminationProtection,
    async tag(id, tags) {
      const machine = await known(world, 'ec2:CreateTags', id);
      machine.tags = { ...machine.tags, ...tags };
    },
    async terminate(id) {
      const machine = await known(world, 'ec2:TerminateInstances', id);
      if (machine.isAlive(world.time)) world.replace(machine);
    },
  };
}

export function simulatedScaling(world: World, cluster: ClusterConfig): Scaling {
  const { groups, failedLaunches } = world.scenario;
  const failuresOf = (name: string) =>
    failedLaunches.flatMap(({ at, group, message }, index) =>
      group === name && at <= world.time
        ? { activityId: `activity-${index}`, at: EPOCH + at, instanceId: null, message }
        : [],
    );
  function describe(name: string): Group {
    const all = compact(world.inGroup(name).map((machine) => machine.membership(world.time)));
    const members = all.filter(({ lifecycle }) => !lifecycle.startsWith('Warmed'));
    return {
      name,
      tags: world.groupTags(name, cluster),
      suspendedProcesses: groups[name]?.suspended ?? [],
      deleting: false,
      subnetIds: groups[name]?.subnets ?? distinct(world.inGroup(name).map(({ spec }) => spec.subnet)),
      desiredCapacity: members.length + Math.min(1, failuresOf(name).length),
      members,
    };
  }
  return {
    async groups(names) {
      await world.request('autoscaling:DescribeAutoScalingGroups', inChunksOf(50, distinct(names)));
      return distinct(names)
        .filter((name) => name in groups || world.inGroup(name).length > 0)
        .map(describe);
    },
    async taggedGroups(tagKeys) {
      await world.request('autoscaling:DescribeAutoScalingGroups', inChunksOf(5, tagKeys));
      return world.groupNames
        .filter((name) => tagKeys.some((key) => key in world.groupTags(name, cluster)))
        .map(describe);
    },
    async failedLaunches(name) {
      await world.request('autoscaling:DescribeScalingActivities');
      return failuresOf(name).reverse().slice(0, 100);
    },
    async members(ids) {
      await world.request('autoscaling:DescribeAutoScalingInstances', inChunksOf(50, distinct(ids)));
      return distinct(ids).flatMap((id) => world.machine(id)?.membership(world.time) ?? []);
    },
    async isUpdating({ name }) {
      await world.request('autoscaling:DescribeInstanceRefreshes');
      return groups[name]?.updating ?? false;
    },
    async terminate(id) {
      const action = 'autoscaling:TerminateInstanceInAutoScalingGroup';
      await world.request(action);
      const machine = world.machine(id);
      if (!machine?.membership(world.time))
        throw new ServiceError(action, 'not-found', `No managed instance found for ${id}`);
      world.replace(machine);
    },
    async detach(group, id) {
      const action = 'autoscaling:DetachInstances';
      await world.request(action);
      const machine = world.machine(id);
      if (machine?.spec.group !== group || machine.membership(world.time)?.lifecycle !== 'InService')
        throw new ServiceError(action, 'refused', `The instance ${id} is not in service in ${group}`);
      machine.detach(world.time);
      world.launchSuccessor(machine, world.time);
    },
  };
}

export function simulatedCommands(world: World): Commands {
  const startedAt: number[] = [];
  const isOnline = (id: string) => {
    const machine = world.machine(id);
    return machine !== undefined && machine.spec.ssm && machine.isAlive(world.time);
  };
  return {
    async reachable(ids) {
      await world.request('ssm:DescribeInstanceInformation', inChunksOf(50, distinct(ids)));
      return distinct(ids).filter(isOnline);
    },
    async startCollector(ids) {
      await world.request('ssm:SendCommand');
      if (!ids.every(isOnline)) throw new ServiceError('ssm:SendCommand', 'refused', 'InvalidInstanceId');
      return String(startedAt.push(world.time) - 1);
    },
    async collectorResult(commandId, id) {
      await world.request('ssm:GetCommandInvocation');
      const finishesAt = (startedAt[Number(commandId)] ?? Infinity) + COLLECTOR_RUN_TIME;
      const machine = world.machine(id);
      if (!machine || world.time < finishesAt) return { status: 'running' };
      if (!machine.isAlive(finishesAt)) return { status: 'failed', detail: 'the instance was terminated' };
      const logs = Object.entries(machine.spec.logs).filter(([name]) => name !== 'console');
      return { status: 'finished', output: writeCollectorReply(logs.map(([name, text]) => ({ name, text }))) };
    },
  };
}
