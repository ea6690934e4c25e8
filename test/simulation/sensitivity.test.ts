// Misleads the core about one thing at a time, and requires the simulation to notice the harm.
import { TAGS } from '../support/replay.js';
import { intercepted, mapInstances } from './faults.js';
import { runSeed } from './run.js';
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
  ['the mode', withSettings({ mode: 'replace' }), /the mode is not replace/, 23],
  ['the grace', withSettings({ grace: 2 * MINUTE }), /its grace had not ended/, 10],
  ['how long a join takes', withSettings({ grace: MINUTE }), /healthy machine was reported/, 39],
  ['the budget', withSettings({ budget: { group: 99, cluster: 99 } }), /budget was spent/, 5],
  ['which causes to replace', withSettings({ replaceOn: ['kubelet-config-invalid'] }), /cannot help/, 2],
  ['a pause', withItems('cluster', { pause: null }), /was paused/, 5],
  ['having been blind', withItems('cluster', { sightRestoredAt: null }), /fresh grace/, 18],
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
