// Chooses the next steps that fit, and fills values into them and into summaries.
import type { CauseDefinition } from '../definition.js';
import { commandsFor, type Setup } from '../setup.js';
import { AUTO_MODE, MANAGED_BY_AWS, NODE_DIAGNOSTIC, ONLY_ON_AWS, OWNER, type Step } from '../steps.js';
import type { Values } from './values.js';

/** Doubled braces, and kubectl's {.path}, are not ours. */
const PLACEHOLDER = /(?<!\{)\{([a-z]\w*)\}/gi;
/** Values come from logs, which anyone may have written: only what no shell or option parser acts on goes in a command. */
const INERT = /^\w[\w@%+=:,./-]{0,500}$/;
/** The reader knows these, or can look them up. A step that needs any other unknown value is left out. */
const STAND_INS: Values = {
  instance: 'INSTANCE_ID',
  cluster: 'CLUSTER',
  group: 'GROUP',
  instanceGroup: 'INSTANCE_GROUP',
  node: 'NODE_NAME',
  nodeClaim: 'NODE_CLAIM',
  nodeClass: 'NODE_CLASS',
  nodePool: 'NODE_POOL',
  profile: 'PROFILE',
  role: 'ROLE',
  roleArn: 'ROLE_ARN',
  subnet: 'SUBNET_ID',
};

const namesIn = (template: string): string[] => [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);

export function summarise({ summaries }: CauseDefinition, values: Values): string {
  const isKnown = (template: string): boolean => namesIn(template).every((name) => values[name]);
  return (summaries.find(isKnown) ?? '{detail}')
    .replace(/^EC2\b/, values.cloud ?? '$&')
    .replace(PLACEHOLDER, (_, name: string) => values[name] ?? '');
}

function fill(say: string, setup: Setup, values: Values): string | null {
  const { console, ...logs } = commandsFor(setup);
  const inert = (name: string): string | undefined => (INERT.test(values[name] ?? '') ? values[name] : undefined);
  const template = say
    .replace(/\{(\w+Log)\}/g, (_, name: keyof typeof logs) => logs[name])
    .replace('{console}', console)
    .replaceAll(' --region {region}', (whole) => (inert('region') ? whole : ''));
  if (!namesIn(template).every((name) => values[name] ?? STAND_INS[name])) return null;
  return template.replace(PLACEHOLDER, (_, name: string) => inert(name) ?? STAND_INS[name] ?? name.toUpperCase());
}

function fits({ say, os, installer, owner, cloud, not, when, unless }: Step, setup: Setup, evidence: string): boolean {
  if (setup.os === 'auto-mode' && !os && MANAGED_BY_AWS.test(say)) return false;
  if (setup.cloud !== 'aws' && ONLY_ON_AWS.test(say)) return false;
  const traits = [setup.os, setup.owner, setup.cloud, ...setup.installers];
  const isAny = (names: readonly string[]): boolean => traits.some((trait) => trait && names.includes(trait));
  if ((not && isAny(not)) || unless?.test(evidence) || when?.test(evidence) === false) return false;
  return [os, installer, owner, cloud].every((names) => !names || isAny(names));
}

export function stepsFor(steps: CauseDefinition['steps'], setup: Setup, values: Values): string[] {
  const autoMode =
    setup.os === 'auto-mode' && !setup.launchFailed ? [...AUTO_MODE, ...(setup.hasNode ? [NODE_DIAGNOSTIC] : [])] : [];
  const fitting = [...steps, ...OWNER, ...autoMode]
    .map((step) => (typeof step === 'string' ? { say: step } : step))
    .filter((step) => fits(step, setup, values.evidence ?? ''));
  const likelyFix = fitting.findIndex(({ when }) => when);
  return withoutRepeats(
    fitting
      .filter(({ otherwise }, index) => !otherwise || likelyFix === -1 || index <= likelyFix)
      .flatMap(({ say }) => fill(say, setup, values) ?? []),
  );
}

/** Two steps that run the same command are one, however they are worded. */
export function withoutRepeats(steps: string[]): string[] {
  const commandsIn = (step: string): string[] => step.match(/`[^`]+ [^`]+`/g) ?? [step];
  return steps.filter((step, index) => {
    const given = steps.slice(0, index).flatMap(commandsIn);
    return !commandsIn(step).every((command) => given.includes(command));
  });
}
