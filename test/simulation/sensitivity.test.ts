// Misleads the core about one thing at a time, and requires the simulation to notice the harm.
import { geoBlocked, healthy, TAGS } from '../support/replay.js';
import { intercepted, mapInstances } from './faults.js';
import { NODE_POOLS, unusable } from './owners.js';
import { runHistory, runSeed } from './run.js';
import { MINUTE } from './truth.js';

const withSettings =
  (cluster) =>
  ({ ports, settings }) => ({
    ports,
    settings: { ...settings, cluster: { ...settings.cluster, ...cluster } },
  });

/** Changes the replies to the port calls whose names match. */
const withReplies =
  (calls, change) =>
  ({ ports, settings }, world) => ({
    settings,
    ports: intercepted(ports, async (name, args, proceed) =>
      calls.test(name) ? change(await proceed(), world, args) : proceed(),
    ),
  });
const withInstances = (change) =>
  withReplies(/^compute\..*instances/i, (reply, world) =>
    mapInstances(reply, (instance) => change(instance, world.machine(instance.id))),
  );
const withItems = (prefix, change) =>
  withReplies(/^table\.(get|query)/, (reply) => {
    const changed = (item) => (item?.sk.startsWith(prefix) ? { ...item, body: { ...item.body, ...change } } : item);
    return Array.isArray(reply) ? reply.map(changed) : changed(reply);
  });
const withPorts =
  (change) =>
  ({ ports, settings }) => ({ settings, ports: { ...ports, ...change(ports) } });

function withEvidenceElsewhere() {
  const objects = new Map();
  return withPorts(({ evidence }) => ({
    evidence: {
      put: async (key, text) => void objects.set(key, text),
      get: async (key) => objects.get(key),
      locate: (key) => evidence.locate(key),
    },
  }));
}

const onlyAwsTags = (tags) => Object.fromEntries(Object.entries(tags).filter(([key]) => key.startsWith('aws:')));

/** What the core is misled about, the rule that must break, and a seed to search from, which only saves time. */
const CASES = [
  ['the mode', withSettings({ mode: 'replace' }), /the mode is not replace/, 37],
  ['the grace', withSettings({ grace: 2 * MINUTE }), /its grace had not ended/, 10],
  ['how long a join takes', withSettings({ grace: MINUTE }), /healthy machine was reported/, 39],
  ['the budget', withSettings({ budget: { group: 99, cluster: 99 } }), /budget was spent/, 19],
  ['which causes to replace', withSettings({ replaceOn: ['kubelet-config-invalid'] }), /cannot help/, 2],
  ['which launches it has counted', withItems('launches#', { counted: [] }), /report counts/, 1],
  [
    'when a Node became Ready',
    withReplies(/^cluster\.nodes$/, (nodes) =>
      nodes.map((node) => ({ ...node, readyChangedAt: node.readyChangedAt + 1000 })),
    ),
    /report's times/,
    1,
  ],
  ['a pause', withItems('cluster', { pause: null }), /was paused/, 5],
  ['having been blind', withItems('cluster', { readableSince: null }), /fresh grace/, 22],
  ['earlier replacements', withItems('cluster', { replacements: [] }), /last three replacements/, 19],
  [
    'tags',
    withInstances((instance) => ({ ...instance, tags: { ...onlyAwsTags(instance.tags), ...TAGS } })),
    /misspelled|protected/,
    10,
  ],
  ['public addresses', withInstances((instance) => ({ ...instance, publicIpAutoAssigned: true })), /same address/, 3],
  [
    'launch templates',
    withInstances((instance) => ({ ...instance, tags: { ...instance.tags, 'aws:ec2launchtemplate:version': '1' } })),
    /no sibling/,
    57,
  ],
  [
    'restarts',
    withInstances((instance) => ({ ...instance, launchedAt: instance.firstLaunchedAt })),
    /was restarted/,
    229,
  ],
  [
    'the other failures',
    withInstances((instance, { tags }) =>
      tags.boot === 'geo' ? instance : { ...instance, tags: { ...instance.tags, 'joinwatch:ignore': 'true' } },
    ),
    /launches failed/,
    34,
  ],
  [
    'Nodes that are not Ready',
    withReplies(/^cluster\.node(s|Events)$/, (reply) => reply.filter(({ ready }) => ready)),
    /it was registered/,
    10,
  ],
  ['where evidence is stored', withEvidenceElsewhere(), /evidence was not stored/, 4],
  [
    'what it has queued',
    withPorts(() => ({ queue: { send: async () => {} } })),
    /no alert although it was replaced/,
    4,
  ],
  [
    'why machines left',
    withInstances((instance) =>
      instance.state === 'running' ? instance : { ...instance, stateReason: 'Server.SpotInstanceTermination' },
    ),
    /no alert although it left/,
    3,
  ],
];
const SEARCH = 400;

test.each(CASES)(
  'if the core is misled about %s, some seed breaks an invariant',
  async (_what, mislead, harm, from) => {
    const isHarmed = async (seed) => (await runSeed(seed, mislead)).violations.some(({ rule }) => harm.test(rule));
    let seed = from;
    while (seed < from + SEARCH && !(await isHarmed(seed))) seed++;
    expect(seed).toBeLessThan(from + SEARCH);
    expect((await runSeed(seed)).violations).toEqual([]);
  },
  600_000,
);

/** A deletion that the API server refuses is sent again with the claim's present version, as if it named none. */
const withoutPreconditions = (given, world) => {
  const { cluster } = given.ports;
  const insist = async (result, _world, [{ uid }]) =>
    result === 'changed'
      ? cluster.deleteNodeClaim((await cluster.nodeClaims()).find((each) => each.uid === uid))
      : result;
  return withReplies(/^cluster\.deleteNodeClaim$/, insist)(given, world);
};

/** Each pass's first answers about Nodes are all that it gets. */
function withoutLastNodeCheck(given, world) {
  let first;
  return withReplies(/^cluster\.node(s|Events)$/, (reply, _world, [names]) => (names ? [] : (first ??= reply)))(
    given,
    world,
  );
}

const geo = (more) => geoBlocked({ tags: { ...TAGS, boot: 'geo' }, ...more });
const sibling = healthy({ group: undefined, nodePool: 'pool-a', tags: { ...TAGS, boot: 'healthy' } });
const inPool = (instance, cluster = {}) => ({ nodePools: NODE_POOLS, instances: [instance, sibling], cluster });
const kept = { cluster: { keep: '10m' }, instances: [geo()] };

/** The machine registers, or becomes usable, at the nth of the worst moments. */
const raceAt = (nth) => {
  let chances = 0;
  return (fault) => (fault === 'raceAtClaim' ? ++chances === nth : fault === 'coin');
};

/** Few seeds bring together all that these need, so each has a history of its own. */
const HISTORIES = [
  [
    "an unregistered claim's preconditions",
    withoutPreconditions,
    /its claim had registered/,
    inPool(geo({ group: undefined, nodePool: 'pool-a' })),
    2,
  ],
  [
    "a registered claim's preconditions",
    withoutPreconditions,
    /had been usable/,
    inPool(unusable({ boot: 'tainted' }), { replaceOn: ['startup-taint-stuck'] }),
    2,
  ],
  [
    'whether a Node was ever usable',
    withReplies(/^cluster\.nodeClaims$/, (claims) => claims.map((claim) => ({ ...claim, initializedAt: null }))),
    /had been usable/,
    inPool(unusable({ boot: 'flapped' }), { replaceOn: ['unknown'] }),
  ],
  [
    'which registered claims to delete',
    withSettings({ replaceOn: ['artifact-geo-blocked'] }),
    /does not name its cause/,
    inPool(geo({ group: undefined, nodePool: 'pool-a', registerAt: '1m' })),
  ],
  ["a kept machine's Node at the last check", withoutLastNodeCheck, /terminated although it was registered/, kept, 2],
  ['how long to keep a machine', withSettings({ keep: 9 * MINUTE }), /kept time was not up/, kept],
  ['when to end a kept machine', withSettings({ keep: 60 * MINUTE }), /runs on for no reason/, kept],
  [
    'whether an incident has kept one',
    withItems('incident#', { kept: 0 }),
    /kept several/,
    { cluster: { keep: '2m' }, instances: [geo(), geo({ launchAt: '5m' })] },
  ],
].map(([what, mislead, harm, scenario, race]) => ({ what, mislead, harm, scenario, race }));

test.each(HISTORIES)(
  'if the core is misled about $what, an invariant breaks',
  async ({ mislead, harm, scenario, race }) => {
    const rulesBroken = async (options) =>
      (await runHistory({ until: '27m', ...scenario }, raceAt(race), options)).violations.map(({ rule }) => rule);
    expect(await rulesBroken({ mislead })).toContainEqual(expect.stringMatching(harm));
    expect(await rulesBroken({})).toEqual([]);
  },
);
