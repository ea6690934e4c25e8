// Finds the installation, and the cluster of it that the user means.
import { DEPLOYMENT_OUTPUT, readDeployment, type Deployment } from '../../lambda/adapters/deployment.js';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import { attempt, InputError, ServiceError } from '../../lambda/core/util/errors.js';
import type { Account, AccountOptions } from './account.js';
import { connect } from './connect.js';

export type Stack = Deployment & { name: string };
export type DeployedCluster = Deployment['clusters'][number];

export const whereIs = ({ installation }: Account): string => `account ${installation.account}, ${installation.region}`;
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
  const stack = await requireStack(account, options.stack);
  return { account, stack, clusters: selectClusters(stack, options.cluster) };
}

export async function findStacks(account: Account, name: string | undefined): Promise<Stack[]> {
  const described = await account.stacks(name);
  if (name !== undefined && described.length === 0) {
    const others = await attempt(findStacks(account, undefined));
    const hint = others instanceof Error ? '' : suggest(name, namesOf(others));
    throw new InputError(`there is no stack ${quote(name)} in ${whereIs(account)}. ${hint}`.trim());
  }
  return described
    .filter(({ outputs }) => name !== undefined || outputs.some(({ OutputKey }) => OutputKey === DEPLOYMENT_OUTPUT))
    .map((stack) => ({ ...readDeployment(stack.name, stack.outputs), name: stack.name }));
}

export function tooManyStacks(account: Account, stacks: Stack[]): InputError {
  const names = namesOf(stacks).join(', ');
  return new InputError(`${whereIs(account)} has ${stacks.length} installations (${names}). Choose one with --stack.`);
}

async function requireStack(account: Account, name: string | undefined): Promise<Stack> {
  const stacks = await findStacks(account, name).catch((error: unknown) => {
    const mayHelp = name === undefined && error instanceof ServiceError && error.fault === 'denied';
    throw mayHelp
      ? new InputError(`${error.message}. --stack NAME needs that permission only for the one stack.`)
      : error;
  });
  const [stack] = stacks;
  if (!stack) {
    const rest = 'Check --profile and --region. `check` and `scan` work with nothing deployed.';
    throw new InputError(`joinwatch is not deployed in ${whereIs(account)}. ${rest}`);
  }
  if (stacks.length > 1) throw tooManyStacks(account, stacks);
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
