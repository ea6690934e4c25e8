import { InputError } from '../../lambda/core/util/errors.js';
import { readInstanceId } from '../live/arguments.js';
import { findBundle } from '../live/evidence.js';
import { reportWriter, saveFile } from '../live/files.js';
import { namesOf, openStack, type StackOptions } from '../live/stacks.js';
import { print, printJson } from '../terminal.js';
import { renderEvidence } from '../views/check.js';

interface Options extends StackOptions {
  output?: string;
  force?: boolean;
  html?: string;
}

export async function run(written: string, options: Options): Promise<number> {
  const id = readInstanceId(written);
  const writeReport = reportWriter(options.html);
  const { account, stack, clusters } = await openStack(options);
  const bundle = await findBundle(account.evidence(stack.bucket), namesOf(clusters), id);
  if (!bundle) {
    const why = 'It is kept only for instances that were investigated in depth, and only for the `retention`.';
    throw new InputError(
      `stack ${stack.name} has no evidence of ${id}. ${why} If it still runs: \`joinwatch check ${id}\`.`,
    );
  }
  const path = options.output === '-' ? undefined : options.output;
  if (path !== undefined) saveFile(path, `${JSON.stringify(bundle, null, 2)}\n`, options.force);
  writeReport?.(bundle);
  // A pipe wants the bundle, but whole logs as JSON are no use to someone at a terminal.
  const isPiped = options.output === '-' || (path === undefined && !writeReport && !process.stdout.isTTY);
  if (options.json || isPiped) printJson(bundle);
  else print(renderEvidence(bundle, path !== undefined));
  return 0;
}
