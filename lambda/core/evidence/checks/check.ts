import type { ClusterConfig } from '../../config/config.js';
import type { CheckResult } from '../../diagnosis/types.js';
import type { ClusterNode, Instance, NodeEvent } from '../../model/machines.js';
import { quoteForShell } from '../../util/shell.js';
import type { Lookups } from './lookups.js';

export interface CheckSubject {
  instance: Instance;
  /** It carries its cluster's tag. */
  tagged: boolean;
  controlPlane: boolean;
  /** The names that its Node might have. */
  names: string[];
  node: ClusterNode | null;
  events: NodeEvent[];
  clusterReadable: boolean;
  controlPlaneInstances: Instance[];
}

export interface Context extends CheckSubject {
  cluster: ClusterConfig;
  eks: boolean;
  region: string;
  lookups: Lookups;
}

/** The context of a running instance, which is all that most checks can speak of. */
export interface LiveContext extends Context {
  vpcId: string;
  subnetId: string;
}

export type Verdict = Omit<CheckResult, 'id' | 'title'>;

export interface Check<Needs extends Context = LiveContext> {
  id: string;
  title: string;
  /** Null where there is nothing to check, such as pods without a Node. */
  judge(context: Needs): Verdict | null | Promise<Verdict | null>;
  /** A command that gets a person the answer when we cannot. */
  byHand(context: Needs): string;
}

export function pass(detail: string): Verdict {
  return { status: 'pass', detail };
}

export function fail(cause: string, proves: boolean, detail: string, advice: string): Verdict {
  return { status: 'fail', detail, cause, proves, advice };
}

export function notChecked(detail: string, advice?: string): Verdict {
  return { status: 'not-checked', detail, ...(advice === undefined ? {} : { advice }) };
}

function quote(value: string | number): string {
  // A backtick or a line break would end the code span that the command is shown in.
  const word = String(value).replace(/[`\p{Cc}]/gu, '?');
  return /^--[a-z-]+$/.test(word) ? word : quoteForShell(word);
}

type Words = string | number | string[];

/** A command in backticks that is safe to paste: tags and logs supply some of its values, so each is quoted. */
export function command(parts: TemplateStringsArray, ...values: Words[]): string {
  const quoted = values.map((value) => [value].flat().map(quote).join(' '));
  return `\`${parts.map((part, index) => part + (quoted[index] ?? '')).join('')}\``;
}

/** An AWS CLI command for the instance's region. */
export function aws({ region }: Context, pipe = ''): typeof command {
  return (parts, ...values) => `\`aws ${command(parts, ...values).slice(1, -1)} --region ${quote(region)}${pipe}\``;
}
