import { connect } from '../live/connect.js';
import type { SurveyOptions } from '../live/survey.js';
import { scanCluster } from '../live/scan.js';
import { print, printJson } from '../terminal.js';
import { renderScan } from '../views/scan.js';

export async function run(options: SurveyOptions & { cluster: string }): Promise<number> {
  const scan = await scanCluster(await connect(options), options.cluster, options);
  if (options.json) printJson(scan);
  else print(renderScan(scan));
  if ([...scan.instances, ...scan.nodes].some(({ cause }) => cause !== null) || scan.counts.failing > 0) return 1;
  return scan.clusterError === null ? 0 : 2;
}
