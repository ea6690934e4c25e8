// Finds the installation, and the cluster of it that the user means.
import {
  DEPLOYMENT_OUTPUT,
  installationName,
  readDeployments,
  type Deployment,
} from '../../lambda/adapters/deployment.js';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import { CLOUD_NAMES } from '../../lambda/core/diagnosis/setup.js';
import { attempt, InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { progress } from '../terminal.js';
import type { Account, AccountOptions } from './account.js';
import { connect } from './connect.js';

export type Stack = Deployment & { name: string };
export type DeployedCluster = Deployment['clusters'][number];

export const whereIs = ({ installation: { cloud, account, region } }: Account): string =>
  cloud ? `this ${CLOUD_NAMES[cloud]} project${region && ` in ${region}`}` : `account ${account}, ${region}`;
export const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

export interface StackOptions extends AccountOptions {
  cluster?: string;
}

export interface OpenStack {
  account: Account;
  stack: Stack;
  /** The one that `--cluster` names, or else all. */
  clusters: DeployedCluster[];
}

/** Where every command that needs an installation starts. */
export async function openStack(options: StackOptions): Promise<OpenStack> {
  const account = await connect(options);
  const stack = await requireStack(account, options);
  return { account, stack, clusters: selectClusters(stack, options.cluster) };
}

/** The region's installations, or those of the stack `name`. `STACK/ID` names one of several in a stack. */
export async function findStacks(account: Account, name: string | undefined): Promise<Stack[]> {
  const [stackName, id] = name?.split('/') ?? [];
  const described = await account.stacks(stackName);
  const stacks = described.flatMap((stack) =>
    readDeployments(stack.name, stack.outputs).map((each) => ({
      ...each,
      name: installationName(stack.name, each.id),
    })),
  );
  const found = id === undefined ? stacks : stacks.filter((stack) => stack.name === name);
  if (name === undefined || found.length > 0) return found;
  if (described.length > 0 && stacks.length === 0)
    throw new InputError(
      `stack ${stackName} has no ${DEPLOYMENT_OUTPUT} output: it is not joinwatch, or not deployed yet`,
    );
  const others = stacks.length > 0 ? stacks : await attempt(findStacks(account, undefined));
  const known = others instanceof Error ? [] : namesOf(others);
  const hint = suggest(name, known, known.length > 0 ? `There is: ${known.join(', ')}.` : '');
  throw new InputError(`there is no stack ${quote(name)} in ${whereIs(account)}. ${hint}`.trim());
}

/** The one with the very name that `--stack` gave, or else the only one. */
export function chooseStack(account: Account, stacks: Stack[], name: string | undefined): Stack | undefined {
  const named = stacks.find((stack) => stack.name === name);
  if (named || stacks.length <= 1) return named ?? stacks[0];
  const names = namesOf(stacks).join(', ');
  throw new InputError(`${whereIs(account)} has ${stacks.length} installations (${names}). Choose one with --stack.`);
}

export const watching = (stacks: Stack[], cluster: string | undefined): Stack[] =>
  stacks.filter(({ clusters }) => clusters.some(({ name }) => name === cluster));

async function requireStack(account: Account, { stack: name, cluster }: StackOptions): Promise<Stack> {
  const stacks = await findStacks(account, name).catch((error: unknown) => {
    const mayHelp = name === undefined && error instanceof ServiceError && error.fault === 'denied';
    throw mayHelp
      ? new InputError(`${error.message}. --stack NAME needs that permission only for the one stack.`)
      : error;
  });
  const stack = chooseStack(account, watching(stacks, cluster), name) ?? chooseStack(account, stacks, name);
  if (!stack) {
    const rest = 'Check --profile and --region. `check` and `scan` work with nothing deployed.';
    throw new InputError(`joinwatch is not deployed in ${whereIs(account)}. ${rest}`);
  }
  for (const other of stacks.filter((each) => each !== stack && cluster === undefined))
    progress(`The stack has another installation, for ${namesOf(other.clusters).join(', ')}: --stack ${other.name}`);
  return stack;
}

export function noSuchCluster(subject: string, name: string, known: string[]): InputError {
  const others = known.length > 0 ? `It has: ${known.join(', ')}.` : '';
  return new InputError([`${subject} has no cluster ${quote(name)}.`, suggest(name, known, others)].join(' ').trim());
}

/** The one named, or else all. */
function selectClusters(stack: Stack, name: string | undefined): DeployedCluster[] {
  const selected = stack.clusters.filter((cluster) => name === undefined || cluster.name === name);
  if (name !== undefined && selected.length === 0)
    throw noSuchCluster(`stack ${stack.name}`, name, namesOf(stack.clusters));
  return selected;
}

/** The one named, or else the only one. */
export function selectCluster(stack: Stack, name: string | undefined): DeployedCluster {
  const [cluster, ...others] = selectClusters(stack, name);
  if (cluster && others.length === 0) return cluster;
  throw new InputError(`stack ${stack.name} watches ${namesOf(stack.clusters).join(', ')}. Choose one with --cluster.`);
}
