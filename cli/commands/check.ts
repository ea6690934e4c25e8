import { checkInstance, type CheckedInstance } from '../live/check.js';
import { connect } from '../live/connect.js';
import { reportWriter } from '../live/files.js';
import type { SurveyOptions } from '../live/survey.js';
import { print, printJson } from '../terminal.js';
import { hasFault, renderCheck } from '../views/check.js';

export async function run(written: string, options: SurveyOptions & { html?: string }): Promise<number> {
  const writeReport = reportWriter(options.html);
  const { result, report } = await checkInstance(await connect(options), written, options);
  if (options.json) printJson(result);
  else print(renderCheck(result));
  writeReport?.(report);
  return exitCodeOf(result);
}

function exitCodeOf(result: CheckedInstance): number {
  if (hasFault(result)) return 1;
  // With no word from the cluster and none from the logs, nothing is known either way.
  return result.state === 'unseen' && result.diagnosis.cause !== 'none' ? 2 : 0;
}
