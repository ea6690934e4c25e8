import { quote } from '../../lambda/core/config/wording.js';
import { MERGERS, OPERATING_SYSTEMS, type Consumer } from '../../lambda/core/evidence/checks/user-data/findings.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { checkFile } from '../preflight/file.js';
import type { LiveOptions } from '../preflight/live.js';
import type { Preflight } from '../preflight/verdict.js';
import { print, printJson } from '../terminal.js';
import { renderPreflight } from '../views/preflight.js';

interface Options extends LiveOptions {
  userData?: string;
  os?: string;
  mergedBy?: string;
}

function oneOf<Choice extends string>(flag: string, choices: readonly Choice[], written: string): Choice {
  const choice = choices.find((each) => each === written.trim().toLowerCase());
  if (choice !== undefined) return choice;
  throw new InputError(`${flag} takes one of ${choices.join(', ')}, not ${quote(written)}.`);
}

function readConsumer({ os, mergedBy }: Options): Partial<Consumer> {
  const release = /^flatcar:(\d{3,4})[.\d]*$/i.exec(os ?? '')?.[1];
  return {
    ...(os !== undefined && { os: release ? 'flatcar' : oneOf('--os', OPERATING_SYSTEMS, os) }),
    ...(release && { release: Number(release) }),
    ...(mergedBy !== undefined && { mergedBy: oneOf('--merged-by', MERGERS, mergedBy) }),
  };
}

async function check(options: Options): Promise<Preflight> {
  const { userData, group, template, nodePool } = options;
  if ([userData, group ?? template, nodePool].filter((given) => given !== undefined).length !== 1)
    throw new InputError(
      'give one of --group, --template, --node-pool and --user-data. Only the first two go together.',
    );
  const consumer = readConsumer(options);
  if (userData !== undefined) {
    if (!consumer.os) throw new InputError(`--user-data needs --os, one of ${OPERATING_SYSTEMS.join(', ')}.`);
    return checkFile(userData, { ...consumer, os: consumer.os });
  }
  // A file needs no SDK.
  return (await import('../preflight/live.js')).checkLive(options, consumer);
}

export async function run(options: Options): Promise<number> {
  const result = await check(options);
  if (options.json) printJson(result);
  else print(renderPreflight(result));
  return result.cause === 'none' ? 0 : 1;
}
