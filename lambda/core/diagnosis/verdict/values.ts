// The names in the evidence that make a summary specific and a command ready to run. All come from redacted text.
import type { Sighting } from '../reading/ledger.js';
import { matchText, parseEntry, textOf, type Text } from '../reading/normalise.js';
import type { CheckResult } from '../types.js';
import { abridge, safe } from './citations.js';
import { detailOf, LONGEST_DETAIL } from './detail.js';
import type { Observation } from './weigh.js';

export type Values = Partial<Record<string, string>>;

/** For each value, the first pattern that matches gives it. */
const FINDERS: Record<string, RegExp[]> = {
  url: [/(?<!xmlns="|out to |see |guide at )\b((?:https?|s3):\/\/[^\s"'<>?\\)\]]{0,400}[\w/])/],
  endpoint: [
    /https?:\/\/(?:[^\s/@"]{1,200}@)?([\w.-]+(?::\d+)?)/,
    /dial tcp ([\w.-]+:\d+)/,
    /to (?:the |API )server "?([\w.-]+:\d+)/i,
  ],
  host: [
    /https?:\/\/(?:[^\s/@"]{1,200}@)?([\w.-]+)/,
    /(?:connect(?:ing)? to|host=') ?([\w-]+\.[\w.-]+)/i,
    /dial tcp ([\d.]+):/,
    /(?:to|from) ([\w-]+(?:\.[\w-]+)+) port \d/,
  ],
  name: [
    /lookup ([\w-]+\.?[\w.-]*\w)/,
    /resolv(?:e|ing)(?: host(?: address)?)?:? '?([\w-]+\.[\w.-]*\w)/i,
    /(?:https?:\/\/|host=')([\w.-]+)/,
  ],
  image: [/image[ =]"([^\s"]{1,300})"/i, /pull image ([^\s"]{1,300}\w)/i, /ref(?:erence)?[ =]"([^\s"]{1,300})"/],
  role: [/:assumed-role\/([\w+=,.@-]+)/, /:role\/(?:[\w-]+\/){0,8}([\w+=,.@-]*\w)/],
  profile: [
    /Value \(([\w+=,.@-]+)\) for parameter iamInstanceProfile\.name/,
    /:instance-profile\/(?:[\w-]+\/){0,8}([\w+=,.@-]+)/,
  ],
  node: [
    /\bnode(?:Name)?(?:=|": ?)"?([a-z\d][\w.-]*)/,
    /\bnodes? "([a-z\d][\w.-]*)"/i,
    /(?:password|hash) for node ([a-z\d][\w.-]*\w)/,
  ],
  cluster: [
    /\/\/eks\.[\w.-]+\/clusters\/([\w-]+)/,
    /:eks:[\w-]+:\d+:cluster\/([\w-]+)/,
    /(?:api|kops-controller)\.internal\.([\w.-]*\w)/,
    /s3:\/\/\S+\/([\w.-]+)\/(?:cluster[\w-]*\.spec|igconfig|pki)\b/,
  ],
  instanceGroup: [/\/igconfig\/[\w-]+\/([\w.-]+)\//],
  group: [/"AutoScalingGroupName": "([\w.-]+)"/, /nodes to group ([\w.-]+)/],
  nodeClaim: [/"NodeClaim":\{"name":"([\w.-]+)"/, /NodeClaim ([\w.-]+) event:/],
  nodePool: [/"NodePool":\{"name":"([\w.-]+)"/],
  nodeClass: [/"(?:EC2)?NodeClass":\{"name":"([\w.-]+)"/],
  policy: [/explicit deny in (an? [\w -]{1,30}?(?:policy|boundary))/],
  roleArn: [/\b(arn:aws[\w-]*:iam::\d+:role\/[\w+=,.@/-]*\w)/],
  action: [
    /(?:to perform:?|failed to call) ([\w-]+:\w+)/,
    /calling the (\w+) operation/,
    /operation error \w+: (\w+)/,
    /\b(?:EC2|EKS|STS)[/:]+((?:Describe|Get|List)\w+)/i,
  ],
  flag: [
    /(?:flag|not defined|flag syntax|needs an argument): (-[^\s"]{1,80})/,
    /invalid argument .{0,300}for "?(?:-\w, )?(--[\w-]+)/,
  ],
  user: [/User "([^\s"]{1,300})"/],
  subnet: [/\b(subnet-[\da-f]{8,17})\b/],
  instance: [/\b(i-[\da-f]{17})\b/],
  region: [/[.:]((?:us|eu|ap|sa|ca|me|af|il|mx|cn)(?:-gov)?-[a-z]{4,9}-\d)[.:]/],
};

const textIn = ({ text }: Sighting): Text => textOf(parseEntry(safe(text)));

export function findValues(text: string): Values {
  const values: Values = {};
  for (const [name, patterns] of Object.entries(FINDERS)) {
    const found = patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
    if (found) values[name] = found;
  }
  const { endpoint, image } = values;
  const [, partition, account, role] = /\barn:(aws[\w-]*):sts::(\d+):assumed-role\/([\w+=,.@-]+)/.exec(text) ?? [];
  if (role) values.roleArn ??= `arn:${partition}:iam::${account}:role/${role}`;
  if (endpoint) values.address = endpoint.includes(':') ? endpoint : `${endpoint}:443`;
  if (image) values.registry = image.split('/')[0];
  return values;
}

/** The instance's own role, as a check found it. A line that names a role knows better. */
export function roleIn(checks: CheckResult[] = []): Values {
  const { role, roleArn } = findValues(safe(checks.find(({ id }) => id === 'instance-profile')?.detail ?? ''));
  return { role, roleArn };
}

/** The first observation's values win. `detail` is its message, and `evidence` is all of theirs. */
export function valuesOf(observations: Observation[]): Values {
  const each = observations.slice(0, 5).map(({ signal, tally: { first } }): Values => {
    const text = textIn(first);
    const match = signal.pattern && matchText(signal.pattern, text);
    const captured = Object.entries(match?.groups ?? {}).filter(([, value]) => value);
    const context = first.context ? textIn(first.context).message : '';
    return {
      ...findValues(context),
      ...findValues(text.message),
      ...Object.fromEntries(captured.map(([name, value]) => [name, abridge(value, LONGEST_DETAIL)])),
      detail: detailOf(text.message, match?.[0]),
      evidence: `${text.message} ${context}`,
    };
  });
  const evidence = each.map((values) => values.evidence).join(' ');
  return each.reduce((known, values) => ({ ...values, ...known }), evidence ? { evidence } : {});
}
