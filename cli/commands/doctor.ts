import type { AccountOptions } from '../live/account.js';
import { connect } from '../live/connect.js';
import { examine } from '../live/doctor.js';
import { requireStack, selectClusters } from '../live/stacks.js';
import { print, printJson } from '../terminal.js';
import { renderExamination } from '../views/doctor.js';

export async function run(options: AccountOptions & { cluster?: string; sendTest?: boolean }): Promise<number> {
  const account = await connect(options);
  const stack = await requireStack(account, options.stack);
  const examination = await examine(account, stack, selectClusters(stack, options.cluster), options.sendTest ?? false);
  if (options.json) printJson(examination);
  else print(renderExamination(examination));
  return examination.healthy ? 0 : 1;
}
