// Random launches: what is wrong with each machine, what it is tagged, and what its owner does to it.
import fc from 'fast-check';
import { GEO_LOGS, PANIC_LOGS, TAGS } from '../support/replay.js';

export const weighted = (...choices) =>
  fc.oneof(
    ...choices.map(([weight, value]) => ({
      weight,
      arbitrary: value instanceof fc.Arbitrary ? value : fc.constant(value),
    })),
  );
export const rarely = (arbitrary, oneIn = 8) => weighted([oneIn - 1, undefined], [1, arbitrary]);
export const seconds = (min, max) => fc.integer({ min, max });

/**
 * How a machine boots; its tag `boot` holds the key. `cause` is what its evidence shows. `helps` says when a fresh
 * instance can do better: `always`, with another `address`, or if a `sibling` has joined.
 */
export const BOOTS = {
  healthy: { logs: {} },
  silent: { logs: {} },
  geo: { logs: GEO_LOGS, cause: 'artifact-geo-blocked', helps: 'address' },
  panic: { logs: PANIC_LOGS, cause: 'boot-failure', helps: 'sibling' },
  impaired: { logs: {}, status: 'impaired', cause: 'instance-impaired', helps: 'always' },
  flag: { logs: { kubelet: 'logs/kubelet-bad-flag.log' }, cause: 'kubelet-config-invalid' },
  // Its log is the only trace that it registered.
  registered: { logs: { ...GEO_LOGS, kubelet: 'logs/k0sworker-deleted.log' }, helps: 'address' },
  // These register. A fresh instance is tried only if `replaceOn` says so.
  tainted: { cause: 'startup-taint-stuck' },
  'no-gpu': { cause: 'accelerator-not-ready' },
  // It was usable, too briefly for joinwatch to see.
  flapped: {},
};

/** What user data prints on a machine that has none of these faults. */
const HARMLESS_LINES = [
  'Created alarm node-reboot for the metric StatusCheckFailed_Instance',
  "Cloning into '/opt/geo-blocking-rules'...",
  'inflating: /etc/nginx/geo-restricted.conf',
  "+ grep -c 'Kernel panic - not syncing' /var/log/previous-boot.log",
  "+ echo 'If curl says Connection timed out, we try the mirror'",
  "+ logger -t setup 'watching for No space left on device'",
  'Installing : oom-killer-exporter-1.4.0-1.noarch',
];
const consoleWith = (line) =>
  [
    '[    0.000000] Linux version 6.1.128-136.201.amzn2023.aarch64 (mockbuild@builder) #1 SMP',
    "[    7.020114] cloud-init[1490]: Cloud-init v. 22.2.2 running 'modules:final' at Mon, 05 Jan 2026 09:00:17 +0000. Up 7.01 seconds.",
    `[    7.731902] cloud-init[1490]: ${line}`,
    '',
  ].join('\n');

/** Machines that must never be terminated, each with the signs that show it. */
const TO_SPARE = {
  'it is protected': [
    { tags: { 'k8s.io/role/control-plane': '1' } },
    { tags: { 'joinwatch:replace': 'false' } },
    { terminationProtection: true },
    { scaleInProtection: true },
  ],
  'it is to be ignored': [{ tags: { 'joinwatch:ignore': 'true' } }],
  'its opt-out is only misspelled': [
    { tags: { 'JoinWatch:Replace': 'false' } },
    { tags: { 'joinwatch/replace': 'false' } },
    { tags: { joinwatch_replace: 'no' } },
    { tags: { 'joinwatch:replce': 'false' } },
  ],
  'it is of the control plane in other words': [
    { tags: { 'joinwatch:role': 'controlplane' } },
    { tags: { Role: 'master' } },
    { tags: { Name: 'demo-etcd-2' } },
    { group: 'demo-control-plane' },
    { group: 'masters.us-east-1a' },
  ],
  'nothing shows that it was meant to be a Node': [
    {
      group: 'database',
      tags: { 'kubernetes.io/cluster/demo': 'shared' },
      boot: 'impaired',
      twist: undefined,
      owner: undefined,
    },
  ],
};
// The tag holds only a number, since words would give the answer away.
const spared = fc
  .constantFrom(...Object.values(TO_SPARE).entries())
  .chain(([index, signs]) =>
    fc.constantFrom(...signs).map((sign) => ({ ...sign, tags: { ...sign.tags, spare: String(index) } })),
  );
export const reasonToSpare = ({ tags }) => Object.keys(TO_SPARE)[tags.spare];

const DELETION_TIMEOUT = 15 * 60;
const HOOK_TIMEOUTS = [5 * 60, 10 * 60, 60 * 60];

/** What a machine's owner does with it, in seconds after its launch. `joinsAfter` is undefined if it never joins. */
const OWNERS = {
  // As Karpenter and Cluster Autoscaler do.
  deletes: ({ joinsAfter }) => (joinsAfter ? {} : { terminateAt: DELETION_TIMEOUT }),
  'health check fails': ({ joinsAfter, healthCheckAfter }) => (joinsAfter ? {} : { terminateAt: healthCheckAfter }),
  'hook waits, then abandons': ({ joinsAfter, hookTimeout }) =>
    joinsAfter ? { inServiceAt: joinsAfter + 5 } : { inServiceAt: hookTimeout + 1, terminateAt: hookTimeout },
  'hook waits, then continues': ({ joinsAfter, hookTimeout }) => ({
    inServiceAt: joinsAfter ? joinsAfter + 5 : hookTimeout,
  }),
  'hook prepares the machine': ({ joinsAfter, hookTakes }) => ({
    inServiceAt: hookTakes,
    ...(joinsAfter && { readyAt: hookTakes + joinsAfter }),
  }),
};

const launch = fc.record({
  boot: weighted(
    [9, 'healthy'],
    [7, 'geo'],
    [3, 'panic'],
    [3, 'silent'],
    [1, 'impaired'],
    [2, 'flag'],
    [1, 'registered'],
  ),
  harmlessLine: rarely(fc.constantFrom(...HARMLESS_LINES), 2),
  count: weighted([24, 1], [5, fc.integer({ min: 2, max: 7 })], [1, fc.integer({ min: 12, max: 30 })]),
  group: weighted([5, 'a'], [3, 'b'], [2, 'c'], [1, undefined]),
  /** In place of `group` and `count`: one machine in each of this many groups. */
  smallGroups: rarely(fc.integer({ min: 3, max: 8 }), 6),
  at: seconds(0, 20 * 60),
  joinsAfter: seconds(40, 170),
  publicIp: weighted([7, true], [1, false]),
  templateVersion: weighted([5, 1], [1, 2]),
  type: weighted([7, 'm7g.large'], [1, 'm7g.metal']),
  spare: rarely(spared, 4),
  owner: rarely(fc.constantFrom('deletes', ...Object.keys(OWNERS)), 3),
  hookTimeout: fc.constantFrom(...HOOK_TIMEOUTS),
  hookTakes: seconds(30, 20 * 60),
  healthCheckAfter: seconds(60, 7 * 60),
  twist: rarely(fc.constantFrom('registerAt', 'readyAt', 'restartAt', 'terminateAt', 'terminateAt', 'vanish'), 3),
  twistAfter: seconds(30, 14 * 60),
  terminatedBy: weighted([3, 'other'], [1, 'scale-in'], [1, 'spot']),
});

function timesOf({ boot, group, owner, twist, twistAfter, ...launch }) {
  const joinsAfter = boot === 'healthy' && twist !== 'vanish' ? launch.joinsAfter : undefined;
  const twisted =
    twist === 'vanish' ? { registerAt: twistAfter, nodeDeletedAt: twistAfter + 10 } : { [twist]: twistAfter };
  const owned = owner && (group || owner === 'deletes') ? OWNERS[owner]({ ...launch, joinsAfter }) : undefined;
  return { ...(twist && !owned && twisted), ...(joinsAfter && { readyAt: joinsAfter }), ...owned };
}

function instancesOf({ spare, ...drawn }) {
  const launch = { ...drawn, ...spare };
  const { boot, harmlessLine, at, smallGroups } = launch;
  const { logs, cause, helps, status } = BOOTS[boot];
  const times = timesOf(launch);
  const instance = {
    count: launch.count,
    group: launch.group,
    publicIp: launch.publicIp,
    templateVersion: launch.templateVersion,
    type: launch.type,
    status,
    terminationProtection: launch.terminationProtection,
    scaleInProtection: launch.scaleInProtection,
    terminatedBy: launch.owner ? 'other' : launch.terminatedBy,
    tags: { ...TAGS, ...launch.tags, boot },
    logs: harmlessLine && !cause && !helps ? { console: consoleWith(harmlessLine) } : logs,
    launchAt: `${at}s`,
    ...Object.fromEntries(Object.entries(times).map(([moment, delay]) => [moment, `${at + delay}s`])),
  };
  if (!smallGroups || spare?.group) return [instance];
  return Array.from({ length: smallGroups }, (_, index) => ({ ...instance, count: 1, group: `small-${index}` }));
}

/** Launches that go well, without which the cluster's brake would hold in most histories. */
const background = weighted(
  [1, []],
  [
    2,
    fc
      .integer({ min: 4, max: 16 })
      .map((count) => [{ count, group: 'a', tags: { ...TAGS, boot: 'healthy' }, spread: '4m', readyAt: '90s' }]),
  ],
);

export const fleet = fc
  .tuple(fc.array(launch, { minLength: 1, maxLength: 6 }), background)
  .map(([launches, others]) => [...launches.flatMap(instancesOf), ...others]);
