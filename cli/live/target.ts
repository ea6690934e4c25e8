// Which cluster `check` or `scan` is about, and by whose settings it is judged.
import { loadConfig } from '../../lambda/adapters/documents.js';
import type { Config, Mode } from '../../lambda/core/config/config.js';
import { parseConfig } from '../../lambda/core/config/parse.js';
import { attempt, InputError } from '../../lambda/core/util/errors.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { clustersNamedBy, isMember } from '../../lambda/core/model/membership.js';
import { AUTO_SCALING_GROUP_TAG } from '../../lambda/core/model/tags.js';
import type { Account, AccountOptions } from './account.js';
import { deployedSettings, type Settings } from './deployed-settings.js';
import { chooseStack, findStacks, namesOf, watching, type Stack } from './stacks.js';

export interface TargetOptions extends AccountOptions {
  config?: string;
  cluster?: string;
}

export interface Target extends Settings {
  /** Where the settings come from: the file's path, `stack NAME`, or `defaults`. */
  origin: string;
  /** The installation that watches the cluster, if one does. */
  stack: Stack | undefined;
}

/** Something that the user should know about how the answer was reached. */
export type Note = (text: string) => void;

export class Targets {
  private readonly found = new Map<string, Promise<Target>>();

  private constructor(
    private readonly account: Account,
    private readonly file: (Config & { path: string }) | undefined,
    private readonly stacks: Stack[],
    private readonly note: Note,
    private readonly stackName?: string,
  ) {}

  static async open(account: Account, { config: path, stack }: TargetOptions, note: Note): Promise<Targets> {
    const file = path === undefined ? undefined : { ...loadConfig(path), path };
    const stacks = await attempt(findStacks(account, stack));
    if (!(stacks instanceof Error)) return new Targets(account, file, stacks, note, stack);
    if (stack !== undefined) throw stacks;
    note(`Going on as if nothing were deployed, because stacks cannot be listed: ${stacks.message}`);
    return new Targets(account, file, [], note);
  }

  /** Those of the file and of the installations. */
  get configured(): string[] {
    return [...new Set(namesOf([...(this.file?.clusters ?? []), ...this.stacks.flatMap(({ clusters }) => clusters)]))];
  }

  named(name: string): Promise<Target> {
    const target = this.found.get(name) ?? this.resolve(name);
    this.found.set(name, target);
    return target;
  }

  /** By its tags, else its group's, else a configured selector. */
  async of(instance: Instance): Promise<Target> {
    let names = clustersNamedBy(instance.tags);
    if (names.length === 0) {
      const groupName = instance.tags[AUTO_SCALING_GROUP_TAG];
      const read = groupName === undefined ? [] : await attempt(this.account.scaling.groups([groupName]));
      if (read instanceof Error) this.note(`Its group's tags are unknown: ${read.message}`);
      const groups = read instanceof Error ? [] : read;
      const byName = new Map(groups.map((group) => [group.name, group]));
      names = groups.flatMap(({ tags }) => clustersNamedBy(tags));
      if (names.length === 0) {
        const candidates = await Promise.all(this.configured.map((name) => this.named(name)));
        names = namesOf(candidates.map(({ cluster }) => cluster).filter((each) => isMember(each, instance, byName)));
      }
    }
    const preferred = names.filter((name) => this.configured.includes(name));
    const [name, ...others] = preferred.length > 0 ? preferred : names;
    if (name !== undefined && others.length === 0) return this.named(name);
    const problem =
      name === undefined
        ? `no tag of ${instance.id}, or of its group, names a cluster`
        : `${instance.id} is tagged for ${[name, ...others].join(' and ')}`;
    throw new InputError(`${problem}. Say which it should join with --cluster.`);
  }

  private async resolve(name: string): Promise<Target> {
    const { account, file, note } = this;
    const stack = chooseStack(account, watching(this.stacks, name), this.stackName);
    const written = file?.clusters.find((cluster) => cluster.name === name);
    if (file && written) return { ...ownSettings(file), cluster: written, origin: file.path, stack };

    const deployed = stack?.clusters.find((cluster) => cluster.name === name);
    if (file) note(`${file.path} has no cluster ${name}.`);
    if (!stack || !deployed) {
      if (this.stacks.length > 0) note(`${name} is not watched by ${namesOf(this.stacks).join(' or ')}.`);
      return { ...defaults(name, 'notify'), ...(file && ownSettings(file)), origin: 'defaults', stack };
    }
    const settings = await attempt(deployedSettings(account, deployed));
    if (!(settings instanceof Error)) return { ...settings, origin: `stack ${stack.name}`, stack };
    note(`Using the deployed mode with default settings; --config gives the rest. ${settings.message}`);
    return { ...defaults(name, deployed.mode), origin: 'defaults', stack };
  }
}

const ownSettings = ({ rules, runbookBaseUrl }: Config) => ({ rules, runbookBaseUrl });

/** The name is put in afterwards: a tag can hold one that no configuration could. */
function defaults(name: string, mode: Mode): Settings {
  const [cluster] = parseConfig({ clusters: [{ name: 'any', mode }] }, 'the defaults').clusters;
  if (!cluster) throw new Error('the default configuration has no cluster');
  return { cluster: { ...cluster, name }, rules: [] };
}
