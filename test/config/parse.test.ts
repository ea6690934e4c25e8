import { parseConfig } from '../../lambda/core/config/parse.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { DAY, MINUTE } from '../../lambda/core/util/time.js';
import { fc } from '../support/fuzz.js';
import { refusalOf } from './support.js';

const PEM = '-----BEGIN CERTIFICATE-----\nTUlJQg==\n-----END CERTIFICATE-----\n';
const TOPIC = 'arn:aws:sns:eu-west-1:111122223333:ops';
const RULE = { id: 'vault-down', pattern: 'vault: \\d+', summary: 'Vault is down.' };

const parse = (file) => parseConfig({ clusters: [{ name: 'prod' }], ...file }, 'f.yaml');
const cluster = (keys) => ({ clusters: [{ name: 'prod', ...keys }] });
const resolved = (keys) => parse(cluster(keys)).clusters[0];
const rule = (keys) => ({ rules: [{ ...RULE, ...keys }] });
const to = (...destinations) => ({ destinations });

describe('a valid configuration', () => {
  it.each(['dry-run', 'replace'])('says what makes a Node usable, and in %s mode what to keep', (mode) => {
    const gpu = { startupTaints: ['warming'], expectResources: ['nvidia.com/mig-1g.5gb'] };
    expect(resolved({ mode, keep: '2h', startupTaints: ['example.com/not_ready'], groups: { gpu } })).toMatchObject({
      keep: 120 * MINUTE,
      startupTaints: ['example.com/not_ready'],
      groups: [gpu],
    });
  });

  it('needs only a name, and then only notifies', () => {
    expect(parse({})).toStrictEqual({
      clusters: [
        {
          name: 'prod',
          mode: 'notify',
          replaceOn: [],
          groups: [],
          budget: { group: 3, cluster: 10 },
          expectProviderId: true,
          access: { kind: 'eks', createAccessEntry: false },
        },
      ],
      destinations: [
        { type: 'sns', name: 'sns', minSeverity: 'info', format: 'standard', emails: [] },
        { type: 'eventbridge', name: 'eventbridge', minSeverity: 'info', busName: 'default' },
      ],
      rules: [],
      retention: 30 * DAY,
    });
  });

  it('takes a list whose entries were all commented out as empty', () => {
    expect(parse({ ...cluster({ groups: null, replaceOn: null }), destinations: null, rules: null })).toEqual(
      parse({}),
    );
  });

  it('keeps groups in order, with durations in milliseconds', () => {
    expect(resolved({ groups: { 'gpu-*': { grace: '1h30m' }, '*': { expectNode: false } } }).groups).toEqual([
      { pattern: 'gpu-*', grace: 90 * MINUTE },
      { pattern: '*', expectNode: false },
    ]);
  });

  it('keeps a budget of zero, and the default for the other', () => {
    expect(resolved({ budget: { group: 0 } }).budget).toEqual({ group: 0, cluster: 10 });
  });

  it('reaches a kOps cluster by kubeconfig', () => {
    const { access } = resolved({ name: 'a.k8s.local', kubeconfig: { secret: 'kube/a', context: 'admin' } });
    expect(access).toEqual({ kind: 'kubeconfig', secret: 'kube/a', context: 'admin' });
  });

  it.each([PEM, btoa(PEM)])("reads a CA as PEM or base64, and takes the reader's port from the endpoint", (ca) => {
    const endpoint = 'https://api.example.com:6443';
    const privateApi = { vpcId: 'vpc-0a', subnetIds: ['subnet-0b'] };
    expect(resolved({ endpoint, certificateAuthority: ca, privateApi })).toMatchObject({
      access: { kind: 'iam-authenticator', endpoint, certificateAuthority: PEM, clusterId: 'prod' },
      privateApi: { ...privateApi, port: 6443 },
    });
  });

  it("lets a written destination change a default, but keeps the stack's topic beside another", () => {
    const names = (file) => parse(file).destinations.map(({ name }) => name);
    expect(names(to({ type: 'sns', name: 'mail' }, { type: 'eventbridge' }))).toEqual(['mail', 'eventbridge']);
    expect(names(to({ type: 'sns', name: 'ops', topicArn: TOPIC }))).toEqual(['ops', 'sns', 'eventbridge']);
  });

  it("makes a rule's summary one plain line, and drops the line break that ends a block pattern", () => {
    const written = rule({ pattern: `${RULE.pattern}\n`, summary: '\x1b[32mVault\tis\ndown.\n' });
    expect(parse(written).rules).toEqual([RULE]);
  });

  it("replaces on built-in causes and on the user's own", () => {
    const replaceOn = ['unknown', 'vault-down'];
    expect(parse({ ...cluster({ replaceOn }), rules: [RULE] }).clusters[0].replaceOn).toEqual(replaceOn);
  });

  it.each([
    'joinwatch/slack',
    'slack-0123456789abcdef0123456789abcdef',
    'arn:aws:secretsmanager:eu-west-1:111122223333:secret:joinwatch/slack-AbC123',
  ])('accepts the secret name %s', (secret) => {
    expect(parse(to({ type: 'slack-webhook', secret })).destinations[0].secret).toBe(secret);
  });
});

describe('a wrong configuration', () => {
  it.each([
    [{ clusters: undefined }, 'clusters: missing; expected a list.'],
    [{ clusters: [] }, 'clusters: expected at least 1 entry.'],
    [{ clusters: ['prod'] }, 'clusters[0]: expected keys and values, got "prod".'],
    [{ destination: [] }, 'unknown key "destination". Did you mean "destinations"?'],
    [cluster({ gracePeriod: '8m' }), 'clusters[0]: unknown key "gracePeriod". Did you mean "grace"?'],
    [cluster({ replace_on: [] }), 'clusters[0]: unknown key "replace_on". Did you mean "replaceOn"?'],
    [cluster({ budget: { zone: 1 } }), 'clusters[0].budget: unknown key "zone". Expected one of group, cluster.'],
    [cluster({ mode: null }), 'clusters[0].mode: expected one of notify, dry-run, replace, got nothing.'],
    [cluster({ grace: 8 }), 'clusters[0].grace: expected a duration with a unit'],
    [cluster({ grace: '480' }), 'clusters[0].grace: expected a duration with a unit'],
    [cluster({ grace: '59s' }), 'clusters[0].grace: expected a duration from 1m to 1d, got "59s".'],
    [cluster({ groups: { 'a-*': { grace: '25h' } } }), 'clusters[0].groups["a-*"].grace: expected a duration from'],
    [cluster({ groups: { '': {} } }), 'clusters[0].groups[""]: expected a group name'],
    [cluster({ budget: { group: 101 } }), 'clusters[0].budget.group: expected at most 100, got 101.'],
    [cluster({ budget: { cluster: -1 } }), 'clusters[0].budget.cluster: expected at least 0, got -1.'],
    [cluster({ budget: { group: 1.5 } }), 'clusters[0].budget.group: expected a whole number, got 1.5.'],
    [cluster({ selector: {} }), 'clusters[0].selector: expected at least one tag'],
    [cluster({ selector: { role: 1 } }), 'clusters[0].selector.role: expected text, got 1. Put it in quotes.'],
    [cluster({ replaceOn: ['none'] }), 'clusters[0].replaceOn[0]: expected a cause of failure'],
    [cluster({ endpoint: 'http://a.example.com' }), 'clusters[0].endpoint: expected an https URL'],
    [cluster({ endpoint: 'https://a.example.com' }), 'clusters[0].certificateAuthority: missing'],
    [cluster({ certificateAuthority: 'ca.crt' }), 'clusters[0].certificateAuthority: expected certificates'],
    [cluster({ clusterId: 'a' }), 'clusters[0].clusterId: expected only together with endpoint.'],
    [cluster({ endpoint: 'https://a', kubeconfig: { secret: 'a' } }), 'clusters[0].endpoint: expected either'],
    [cluster({ createAccessEntry: true, kubeconfig: { secret: 'a' } }), 'clusters[0].createAccessEntry: expected only'],
    [{ clusters: [{ name: 'a' }, { name: 'a' }] }, 'clusters[1].name: "a" is taken by clusters[0].'],
    [{ retention: '36h' }, 'retention: expected whole days'],
    [{ runbookBaseUrl: 'javascript:alert(1)' }, 'runbookBaseUrl: expected an http or https URL'],
    [to({ type: 'slack' }), 'destinations[0].type: expected one of slack-webhook, slack-bot, pagerduty, sns, event'],
    [to({ type: 'sns', email: [] }), 'destinations[0]: unknown key "email". Did you mean "emails"?'],
    [to({ type: 'slack-bot', secret: 'a', channel: null }), 'destinations[0].channel: expected a channel id'],
    [to({ type: 'eventbridge' }, { type: 'eventbridge' }), 'destinations[1].name: "eventbridge" is taken by'],
    [to({ type: 'sns', topicArn: TOPIC }), 'destinations[0].name: "sns" is taken by a default destination.'],
    [to({ type: 'sns' }, { type: 'sns', name: 'b' }), 'destinations[1].topicArn: missing'],
    [to({ type: 'sns', clusters: ['prd'] }), 'destinations[0].clusters[0]: expected a cluster in this file'],
    [to({ type: 'webhook' }), 'destinations[0].secret: '],
    [to({ type: 'sns', groups: [] }), 'destinations[0].groups: expected at least'],
    [to({ type: 'sns', groups: [''] }), 'destinations[0].groups[0]: expected a group name'],
    [to({ type: 'sns', causes: ['unknown', 'none'] }), 'destinations[0].causes[1]: expected a cause of failure'],
    [rule({ id: 'disk-full' }), 'rules[0].id: "disk-full" is a built-in cause.'],
    [{ rules: [RULE, RULE] }, 'rules[1].id: "vault-down" is taken by rules[0].'],
    ...['(', '(?=a)b', '(a)\\1'].map((pattern) => [rule({ pattern }), 'rules[0].pattern: expected RE2 syntax']),
    ...['', 'a*', 'a|', '^', '\\b'].map((pattern) => [rule({ pattern }), 'rules[0].pattern: it matches the empty']),
    ...['', '*', 'a?', 'a/b', 'a#b', '${x}', 'a..b', 'a b', 'a\n', 'a'.repeat(101)].map((name) => [
      cluster({ name }),
      'clusters[0].name: expected up to 100 letters',
    ]),
    [{ permissionsBoundary: 'arn:aws:iam::111122223333:role/a' }, "permissionsBoundary: expected a managed policy's"],
    [{ tags: { cost: 420 } }, 'tags.cost: expected text, got 420. Put it in quotes.'],
    [{ tags: { team: '' } }, 'tags.team: expected at least 1 character.'],
    [{ tags: { team: 'R&D' } }, 'tags.team: expected letters, digits, spaces and'],
    [{ tags: { team: 'AWS:x' } }, 'tags.team: expected text that does not start with aws:'],
    [{ tags: { team: 'a', Team: 'b' } }, 'tags: two keys differ only in case'],
  ])('refuses %j', (file, message) => {
    expect(refusalOf(() => parse(file))).toContain(`f.yaml: ${message}`);
  });

  it.each([
    [{ keep: '2h' }, 'keep: expected only with mode replace or dry-run'],
    [{ mode: 'replace', keep: '8d' }, 'keep: expected'],
    [{ startupTaints: ['example.com/warming=true:NoSchedule'] }, 'startupTaints[0]: expected a taint key without'],
    [{ groups: { gpu: { expectResources: ['gpu'] } } }, 'groups.gpu.expectResources[0]: expected an extended resource'],
  ])('refuses a cluster with %j', (keys, message) => {
    expect(refusalOf(() => parse(cluster(keys)))).toContain(`clusters[0].${message}`);
  });

  it('suggests the nearest cause', () => {
    expect(refusalOf(() => parse(cluster({ replaceOn: ['disk-ful'] })))).toMatch(/Did you mean "disk-full"\?$/);
    expect(refusalOf(() => parse(to({ type: 'sns', causes: ['disk-ful'] })))).toMatch(/Did you mean "disk-full"\?$/);
  });

  it("routes by group, and by a built-in cause or a rule's", () => {
    const hook = { type: 'webhook', secret: 'a', signingSecret: 'b', groups: ['gpu-*'], causes: ['unknown', RULE.id] };
    expect(parse({ ...to(hook), rules: [RULE] }).destinations[0]).toMatchObject(hook);
  });

  it('refuses a cluster whose alerts would go nowhere', () => {
    const destinations = ['sns', 'eventbridge'].map((type) => ({ type, clusters: ['a'] }));
    const file = { clusters: [{ name: 'a' }, { name: 'b' }], destinations };
    expect(refusalOf(() => parse(file))).toContain('clusters[1]: no destination takes its alerts.');
  });

  it('lists ten problems and counts the rest', () => {
    const lines = refusalOf(() => parse({ clusters: Array(13).fill({}) })).split('\n');
    expect(lines.slice(10)).toEqual(['f.yaml: and 3 more.']);
  });

  it.each([
    'https://hooks.slack.com/services/T00000000/B00000000/notARealHook',
    'T00000000/B00000000/notARealHook',
    'xoxb-0000-notARealToken',
    '0123456789abcdef0123456789abcdef',
  ])('refuses %s as the name of a secret, and repeats it nowhere', (secret) => {
    expect(refusalOf(() => parse(to({ type: 'slack-webhook', secret })))).toContain('looks like the secret itself');
    const misplaced = [
      to({ type: 'pagerduty', secret }),
      to({ type: 'webhook', secret: 'a', signingSecret: secret }),
      to({ type: 'webhook', url: secret }),
      to({ type: 'slack-bot', secret: 'a', channel: secret }),
      to(secret),
      to({ type: secret }),
      to({ type: 'sns', [secret]: 1 }),
      cluster({ kubeconfig: secret }),
      cluster({ replaceOn: [secret] }),
    ];
    for (const file of misplaced) expect(refusalOf(() => parse(file))).not.toContain(secret.slice(-12));
  });

  it('gets an InputError, whatever stands at a key', () => {
    const places = [
      ...['groups', 'budget', 'endpoint', 'privateApi', 'selector', 'grace'].map((key) => (v) => cluster({ [key]: v })),
      ...['clusters', 'retention', 'runbookBaseUrl'].map((key) => (value) => ({ [key]: value })),
      (value) => to(value),
      (pattern) => rule({ pattern }),
    ];
    fc.assert(
      fc.property(fc.constantFrom(...places), fc.jsonValue(), (place, value) => {
        try {
          expect(parse(place(value)).clusters).toHaveLength(1);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      }),
      { numRuns: 500 },
    );
  });
});
