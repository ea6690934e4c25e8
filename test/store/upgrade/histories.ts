// What the first release was doing when it was upgraded, and how each history must end.
//
// The release runs up to the pass of minute `upgradeAt`, and its state is a fixture. So a history that has been
// recorded may change only in what comes after that minute.
//
// `crash` stops one of the release's passes before or after a port call. `prepare` runs before each of its passes.
// `change` repeats, for the new build, what `prepare` did to the world.
// `ends` gives each instance's last state, and for a failed one `replaced`, `would-replace` or the guard that objects.
// `incidents` gives each incident's cause, counts and last message. `muted` counts the messages kept from people.
import { GEO_LOGS, geoBlocked, healthy, PANIC_LOGS, TAGS, worker } from '../../support/replay.js';

const BAD_FLAG = { kubelet: 'logs/kubelet-bad-flag.log' };
const at = (simulation) => simulation.world.clock.now();

/** One instance is replaced and alerted at minute 8. The crash hits the second one's replacement, at minute 11. */
const secondReplacement = (crash) => ({
  scenario: {
    instances: [
      healthy({ id: 'i-ready' }),
      geoBlocked({ id: 'i-first' }),
      geoBlocked({ id: 'i-second', launchAt: '3m' }),
    ],
  },
  crash: { minute: 11, ...crash },
  upgradeAt: 11,
  ends: { 'i-ready': 'joined', 'i-first': 'replaced', 'i-second': 'replaced' },
  incidents: ['artifact-geo-blocked: 2 failed, 2 replaced, resolved'],
});

/** The crash hits the pass that replaces an instance and opens its incident. */
const firstAlert = (crash, scenario = {}) => ({
  scenario: { instances: [geoBlocked({ id: 'i-first' })], ...scenario },
  crash: crash && { minute: 8, ...crash },
  upgradeAt: 8,
  ends: { 'i-first': 'replaced' },
  incidents: ['artifact-geo-blocked: 1 failed, 1 replaced, resolved'],
});

const unreadableCluster = (fault, slowReadyAt = '13m') => ({
  scenario: {
    instances: [
      healthy({ id: 'i-ready' }),
      geoBlocked({ id: 'i-geo' }),
      worker({ id: 'i-slow', readyAt: slowReadyAt }),
    ],
    outages: [{ service: 'kubernetes', fault, from: '4m', to: '14m' }],
  },
  upgradeAt: 11,
  ends: { 'i-ready': 'joined', 'i-geo': 'replaced', 'i-slow': 'joined' },
  incidents: ['artifact-geo-blocked: 1 failed, 1 replaced, resolved', 'null: 1 failed, 0 replaced, resolved'],
});

function scaleInSuccessor(world) {
  const successor = world.machines.find(({ predecessor }) => predecessor);
  if (successor) Object.assign(successor.spec, { terminateAt: 9.5 * 60_000, terminatedBy: 'scale-in' });
}

export const HISTORIES = {
  'claimed-not-terminated': secondReplacement({ before: 'scaling.terminate' }),
  'terminated-not-recorded': secondReplacement({ after: 'scaling.terminate' }),
  'recorded-not-counted': secondReplacement({ before: 'table.put incident#' }),
  'counted-not-cleared': secondReplacement({ after: 'table.put incident#' }),
  'alert-not-drafted': firstAlert({ after: 'table.put incident#' }),
  'alert-not-queued': firstAlert({ before: 'queue.send' }),
  'alert-queued-not-cleared': firstAlert({ after: 'queue.send' }),
  'alert-not-delivered': firstAlert(undefined, { outages: [{ service: 'slack', from: '0s', to: '12m' }] }),
  'resolve-not-queued': { ...firstAlert({ minute: 23, before: 'queue.send' }), upgradeAt: 23 },
  'claim-lapsed-in-a-pause': {
    ...firstAlert({ before: 'scaling.terminate' }, { pauses: [{ from: '9m', to: '20m' }] }),
    upgradeAt: 15,
  },

  'evidence-not-stored': {
    scenario: {
      instances: [healthy(), worker({ id: 'i-panicked', logs: PANIC_LOGS })],
      outages: ['s3', 'ssm'].map((service) => ({ service, from: '0s', to: '11m' })),
    },
    upgradeAt: 9,
    ends: { 'i-panicked': 'replaced' },
    incidents: ['boot-failure: 1 failed, 1 replaced, resolved'],
  },
  'first-pass-unfinished': {
    ...firstAlert({ minute: 0, before: 'cluster.nodes' }, { installedAt: '0s' }),
    upgradeAt: 0,
  },

  'replacement-expected': {
    scenario: { instances: [healthy(), worker({ id: 'i-panicked', logs: PANIC_LOGS })] },
    upgradeAt: 5,
    ends: { 'i-panicked': 'replaced' },
    incidents: ['boot-failure: 1 failed, 1 replaced, resolved'],
  },

  'termination-refused': {
    ...firstAlert(),
    prepare({ reconcilers: [{ ports }] }, { ServiceError }) {
      ports.scaling.terminate = () => Promise.reject(new ServiceError('autoscaling:Terminate', 'refused', 'no'));
    },
  },

  'muted-and-paused': {
    ...firstAlert(),
    muted: 1,
    async prepare(simulation, { muteAlerts, pauseCluster }) {
      if (simulation.world.time !== 0) return;
      const control = { by: 'a test', reason: 'maintenance', at: at(simulation), until: at(simulation) + 900_000 };
      await pauseCluster(simulation.table, 'demo', control);
      for (const topic of [null, 'boot-failure']) await muteAlerts(simulation.table, 'demo', { ...control, topic });
    },
  },

  'dry-run': {
    scenario: {
      cluster: { mode: 'dry-run' },
      instances: [geoBlocked({ id: 'i-geo' }), worker({ id: 'i-late', logs: BAD_FLAG, readyAt: '9m' })],
    },
    crash: { minute: 8, before: 'table.put incident#' },
    upgradeAt: 8,
    ends: { 'i-geo': 'would-replace', 'i-late': 'joined' },
    incidents: [
      'artifact-geo-blocked: 1 failed, 0 replaced, open',
      'kubelet-config-invalid: 1 failed, 0 replaced, resolved',
    ],
  },

  'late-join-not-counted': {
    scenario: {
      cluster: { mode: 'notify' },
      instances: [geoBlocked({ id: 'i-geo' }), worker({ id: 'i-late', logs: BAD_FLAG, readyAt: '10m' })],
    },
    crash: { minute: 10, before: 'table.put incident#' },
    upgradeAt: 10,
    ends: { 'i-geo': 'mode', 'i-late': 'joined' },
    incidents: [
      'artifact-geo-blocked: 1 failed, 0 replaced, open',
      'kubelet-config-invalid: 1 failed, 0 replaced, resolved',
    ],
  },

  waiting: {
    scenario: {
      instances: [
        healthy({ id: 'i-ready' }),
        healthy({ id: 'i-young', launchAt: '6m', readyAt: '8m' }),
        geoBlocked({ id: 'i-collecting' }),
        geoBlocked({ id: 'i-looked-at', launchAt: '3m' }),
        worker({ id: 'i-panicked', logs: PANIC_LOGS, launchAt: '1m' }),
        worker({ id: 'i-hooked', inServiceAt: '10m', readyAt: '12m' }),
        worker({ id: 'i-unhooked', inServiceAt: '4m', readyAt: '11m' }),
        worker({ id: 'i-warm', warmPool: true, inServiceAt: '20m', readyAt: '22m' }),
        worker({ id: 'i-ignored', tags: { ...TAGS, 'joinwatch:ignore': 'true' } }),
        worker({ id: 'i-unlisted', readyAt: '7m' }),
      ],
    },
    prepare({ world, reconcilers: [{ ports }] }) {
      if (world.time !== 300_000) return;
      const { instances, liveInstances } = ports.compute;
      const withoutOne = async (found) => (await found).filter(({ id }) => id !== 'i-unlisted');
      ports.compute.instances = (ids) => withoutOne(instances(ids));
      ports.compute.liveInstances = () => withoutOne(liveInstances());
    },
    upgradeAt: 6,
    ends: {
      'i-ready': 'joined',
      'i-young': 'joined',
      'i-collecting': 'replaced',
      'i-looked-at': 'replaced',
      'i-panicked': 'replaced',
      'i-hooked': 'joined',
      'i-unhooked': 'joined',
      'i-warm': 'joined',
      'i-ignored': 'ignored',
      'i-unlisted': 'joined',
    },
    incidents: ['artifact-geo-blocked: 2 failed, 2 replaced, resolved', 'boot-failure: 1 failed, 1 replaced, resolved'],
  },

  guarded: {
    scenario: {
      instances: [
        healthy({ count: 3 }),
        geoBlocked({ id: 'i-protected', group: 'a', terminationProtection: true }),
        geoBlocked({ id: 'i-control', group: 'b', tags: { ...TAGS, 'k8s.io/role/control-plane': '1' } }),
        worker({ id: 'i-not-ready', group: 'c', registerAt: '2m' }),
        worker({ id: 'i-vanished', group: 'd', registerAt: '2m', nodeDeletedAt: '3m' }),
        geoBlocked({ id: 'i-restarted', group: 'e', restartAt: '1m' }),
        geoBlocked({ id: 'i-alone', group: undefined }),
        worker({ id: 'i-flag', logs: BAD_FLAG, templateVersion: 2 }),
        worker({ id: 'i-nat', group: 'f', logs: GEO_LOGS }),
        worker({ id: 'i-new-template', logs: PANIC_LOGS, templateVersion: 3 }),
        worker({ id: 'i-untagged', tags: {} }),
      ],
    },
    upgradeAt: 10,
    ends: {
      'i-protected': 'protected',
      'i-control': 'protected',
      'i-not-ready': 'registered',
      'i-vanished': 'registered',
      'i-restarted': 'not-fresh',
      'i-alone': 'not-ours-to-replace',
      'i-flag': 'cause',
      'i-nat': 'shared-egress',
      'i-new-template': 'no-healthy-sibling',
      'i-untagged': 'cause',
    },
    incidents: [
      'artifact-geo-blocked: 5 failed, 0 replaced, open',
      'boot-failure: 1 failed, 0 replaced, open',
      'cluster-tag-missing: 1 failed, 0 replaced, open',
      'kubelet-config-invalid: 1 failed, 0 replaced, open',
      'node-deleted-by-ccm: 1 failed, 0 replaced, open',
      'unknown: 1 failed, 0 replaced, open',
    ],
  },

  gone: {
    scenario: {
      instances: [
        worker({ id: 'i-scaled-in', terminateAt: '3m', terminatedBy: 'scale-in' }),
        worker({ id: 'i-panicked', group: 'a', logs: PANIC_LOGS, terminateAt: '90s' }),
        worker({ id: 'i-just-gone', group: 'c', logs: PANIC_LOGS, launchAt: '10m', terminateAt: '11m' }),
        worker({ id: 'i-abandoned', group: 'd', terminateAt: '1m' }),
      ],
      outages: [{ service: 'kubernetes', from: '11m', to: '12m' }],
      failedLaunches: [
        { at: '9m', group: 'workers', message: 'There is no Spot capacity available that matches your request.' },
      ],
    },
    async prepare(simulation) {
      if (simulation.world.time !== 60_000) return;
      const detail = {
        AutoScalingGroupName: 'd',
        ActivityId: 'abandoned',
        EC2InstanceId: 'i-abandoned',
        StatusMessage: 'Instance became unhealthy while waiting for instance to be in InService state.',
      };
      const time = new Date(at(simulation)).toISOString();
      await simulation.intake([{ 'detail-type': 'EC2 Instance Launch Unsuccessful', time, detail }]);
    },
    upgradeAt: 11,
    ends: { 'i-scaled-in': 'gone', 'i-panicked': 'gone', 'i-just-gone': 'gone', 'i-abandoned': 'gone' },
    incidents: [
      'boot-failure: 2 failed, 0 replaced, resolved',
      'launch-capacity: 1 failed, 0 replaced, resolved',
      'launch-rejected: 1 failed, 0 replaced, resolved',
    ],
  },

  /** The release saw two leave without a cause. With the third, after the upgrade, all three are news. */
  'gone-without-cause': {
    scenario: {
      instances: [
        worker({ count: 2, terminateAt: '4m' }),
        worker({ id: 'i-third', launchAt: '10m', terminateAt: '14m' }),
      ],
    },
    upgradeAt: 8,
    ends: { 'i-third': 'gone' },
    incidents: ['unknown: 3 failed, 0 replaced, resolved'],
  },

  'stray-node': {
    scenario: { instances: [healthy({ id: 'i-stray', terminateAt: '2m', node: { outlivesInstance: true } })] },
    upgradeAt: 16,
    ends: {},
    incidents: ['stale-node: 1 failed, 0 replaced, open'],
  },

  'older-than-installation': {
    scenario: { installedAt: '10m', instances: [geoBlocked({ id: 'i-old' })] },
    upgradeAt: 13,
    ends: { 'i-old': 'not-fresh' },
    incidents: ['null: 1 failed, 0 replaced, open'],
  },

  'mass-failure': {
    scenario: {
      instances: [
        geoBlocked({ id: 'i-sampled' }),
        geoBlocked({ count: 10 }),
        geoBlocked({ id: 'i-unsampled', launchAt: '1s' }),
      ],
    },
    upgradeAt: 10,
    ends: { 'i-sampled': 'mass-failure', 'i-unsampled': 'mass-failure' },
    terminations: 0,
    incidents: ['artifact-geo-blocked: 12 failed, 0 replaced, open'],
  },

  budget: {
    scenario: {
      cluster: { budget: { group: 1 } },
      instances: [geoBlocked({ id: 'i-first' }), geoBlocked({ id: 'i-second', launchAt: '3m' })],
    },
    upgradeAt: 12,
    ends: { 'i-first': 'replaced', 'i-second': 'budget' },
    incidents: ['artifact-geo-blocked: 2 failed, 1 replaced, open'],
  },

  'replacements-failing': {
    scenario: {
      cluster: { grace: '3m', budget: { group: 10 } },
      replacements: 'fail',
      instances: [geoBlocked({ id: 'i-first' })],
    },
    upgradeAt: 16,
    ends: { 'i-first': 'replaced' },
    terminations: 3,
    incidents: ['artifact-geo-blocked: 4 failed, 3 replaced, open'],
  },

  /** The resume forgives one failed replacement, so three more may fail before the brake holds. */
  'replacement-forgiven': {
    scenario: {
      cluster: { grace: '3m', budget: { group: 10 } },
      replacements: 'fail',
      instances: [geoBlocked({ id: 'i-first' })],
      pauses: [{ from: '6m', to: '9m' }],
    },
    upgradeAt: 9,
    ends: { 'i-first': 'replaced' },
    terminations: 4,
    incidents: ['artifact-geo-blocked: 5 failed, 4 replaced, open'],
  },

  'successor-scaled-in': {
    ...firstAlert(),
    prepare: ({ world }) => scaleInSuccessor(world),
    change: scaleInSuccessor,
    upgradeAt: 12,
  },

  'cluster-unauthorized': unreadableCluster('unauthorized'),
  'cluster-forbidden': unreadableCluster('forbidden'),
  'cluster-incomplete': unreadableCluster('incomplete'),
  'cluster-misconfigured': unreadableCluster('misconfigured'),
  'cluster-readable-again': { ...unreadableCluster('unauthorized', '18m'), upgradeAt: 15 },

  'control-plane-down': {
    scenario: {
      cluster: { kubeconfig: { secret: 'joinwatch/demo' }, groups: { etcd: { expectNode: false } } },
      instances: [
        healthy({
          id: 'i-control',
          group: 'control-plane',
          tags: { ...TAGS, 'k8s.io/role/control-plane': '1' },
          logs: { 'kube-apiserver': 'logs/apiserver-bad-audit-policy.log' },
        }),
        worker({ id: 'i-etcd', group: 'etcd', tags: { ...TAGS, 'k8s.io/role/etcd': '1' } }),
      ],
      outages: [{ service: 'kubernetes', from: '5m', to: '20m' }],
    },
    upgradeAt: 12,
    ends: { 'i-control': 'joined', 'i-etcd': 'ignored' },
    // The release opened two, and both must be closed.
    incidents: ['apiserver-config-invalid: 1 failed, 0 replaced, resolved', 'null: 0 failed, 0 replaced, resolved'],
  },

  'foreign-node-list': {
    scenario: {
      instances: [healthy({ count: 3 }), geoBlocked({ id: 'i-geo' })],
      outages: [
        { service: 'foreign-cluster', from: '3m', to: '6m' },
        { service: 'foreign-cluster', from: '7m', to: '15m' },
      ],
    },
    upgradeAt: 11,
    ends: { 'i-geo': 'replaced' },
    incidents: ['artifact-geo-blocked: 1 failed, 1 replaced, resolved'],
  },
};
