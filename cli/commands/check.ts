import { InputError } from '../../lambda/core/util/errors.js';
import { checkInstance, type CheckedInstance } from '../live/check.js';
import { connect } from '../live/connect.js';
import { reportWriter } from '../live/files.js';
import type { SurveyOptions } from '../live/survey.js';
import { readTimeout, waitForInstance } from '../live/wait.js';
import { print, printJson } from '../terminal.js';
import { hasFault, renderCheck } from '../views/check.js';

export async function run(
  written: string,
  options: SurveyOptions & { html?: string; wait?: boolean; timeout?: string },
): Promise<number> {
  const writeReport = reportWriter(options.html);
  if (options.timeout !== undefined && !options.wait) throw new InputError('--timeout goes only with --wait.');
  const timeout = readTimeout(options.timeout);
  const account = await connect(options);
  const { result, report } = await (options.wait
    ? waitForInstance(account, written, options, timeout)
    : checkInstance(account, written, options));
  if (options.json) printJson(result);
  else print(renderCheck(result));
  writeReport?.(report);
  return options.wait ? exitCodeAfterWait(result) : exitCodeOf(result);
}

/** A gate opens for nothing but a usable Node. */
function exitCodeAfterWait(result: CheckedInstance): number {
  if (result.state === 'ready') return 0;
  return result.clusterError !== null && result.state !== 'gone' && !hasFault(result) ? 2 : 1;
}

function exitCodeOf(result: CheckedInstance): number {
  if (hasFault(result)) return 1;
  // With no word from the cluster and none from the logs, nothing is known either way.
  return result.state === 'unseen' && result.diagnosis.cause !== 'none' ? 2 : 0;
}
