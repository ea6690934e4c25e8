import { examine } from '../live/doctor.js';
import { openStack, type StackOptions } from '../live/stacks.js';
import { print, printJson } from '../terminal.js';
import { renderExamination } from '../views/doctor.js';

export async function run(options: StackOptions & { sendTest?: boolean }): Promise<number> {
  const examination = await examine(await openStack(options), options.sendTest ?? false);
  if (options.json) printJson(examination);
  else print(renderExamination(examination));
  return examination.healthy ? 0 : 1;
}
