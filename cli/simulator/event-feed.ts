// The EventBridge events that the simulated account emits.
import { formatInstant } from '../../lambda/core/util/time.js';
import { EPOCH, type Machine } from './machine.js';
import type { World } from './world.js';

const TERMINATION_CAUSES = {
  other:
    'an instance was taken out of service in response to an EC2 health check indicating it has been terminated or stopped.',
  spot: 'an instance was taken out of service in response to an EC2 Spot Instance interruption notice.',
  'scale-in':
    'an instance was taken out of service in response to a difference between desired and actual capacity, shrinking the capacity.',
  replaced: 'an instance was taken out of service in response to a user request.',
};

type Happening = [time: number | undefined, detailType: string, detail: object];

/** Those of `(after, upTo]`, in order, less those that an outage loses. */
export function eventsBetween(world: World, after: number, upTo: number): unknown[] {
  world.relaunchTimedOut(upTo);
  const inRange = (time: number | undefined): time is number => time !== undefined && after < time && time <= upTo;
  const isEventful = ({ spec, endsAt }: Machine) =>
    [spec.launchAt, spec.inServiceAt, spec.restartAt, endsAt].some(inRange);
  const failedLaunches = world.scenario.failedLaunches.map(({ at, group, message }, index): Happening => [
    group === undefined ? undefined : at,
    'EC2 Instance Launch Unsuccessful',
    { AutoScalingGroupName: group, ActivityId: `activity-${index}`, EC2InstanceId: '', StatusMessage: message },
  ]);
  return [...world.machines.filter(isEventful).flatMap(happeningsOf), ...failedLaunches]
    .flatMap(([time, detailType, detail]) =>
      inRange(time) && !world.outage('events', time) ? [{ time, detailType, detail }] : [],
    )
    .sort((a, b) => a.time - b.time)
    .map(({ time, detailType, detail }) => ({ 'detail-type': detailType, time: formatInstant(EPOCH + time), detail }));
}

function happeningsOf({ id, spec, endsAt, replacedAt, detachedAt }: Machine): Happening[] {
  const ifAlive = (time: number | undefined) => (time !== undefined && time < endsAt ? time : undefined);
  const state = (time: number | undefined, name: string): Happening => [
    time,
    'EC2 Instance State-change Notification',
    { 'instance-id': id, state: name },
  ];
  const fromEc2 = [
    state(spec.launchAt, 'pending'),
    state(ifAlive(spec.launchAt), 'running'),
    state(ifAlive(spec.restartAt), 'running'),
    state(endsAt, 'shutting-down'),
  ];
  if (spec.group === undefined) return fromEc2;

  const activity = { AutoScalingGroupName: spec.group, EC2InstanceId: id };
  const launched = 'EC2 Instance Launch Successful';
  return [
    ...fromEc2,
    [spec.warmPool ? spec.launchAt : undefined, launched, { ...activity, Destination: 'WarmPool' }],
    [
      ifAlive(spec.inServiceAt ?? (spec.warmPool ? undefined : spec.launchAt)),
      launched,
      { ...activity, Destination: 'AutoScalingGroup' },
    ],
    [
      detachedAt === undefined ? endsAt : undefined,
      'EC2 Instance Terminate Successful',
      { ...activity, Cause: TERMINATION_CAUSES[endsAt === replacedAt ? 'replaced' : spec.terminatedBy] },
    ],
  ];
}
