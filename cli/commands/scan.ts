import { quoteForShell } from '../../lambda/core/util/shell.js';
import { connect } from '../live/connect.js';
import type { SurveyOptions } from '../live/survey.js';
import { scanCluster } from '../live/scan.js';
import { print, printJson } from '../terminal.js';
import { renderScan } from '../views/scan.js';

const SHARED_WITH_CHECK = ['provider', 'profile', 'region', 'config', 'kubeconfig', 'context', 'ssh'] as const;

export async function run(options: SurveyOptions & { cluster: string }): Promise<number> {
  const scan = await scanCluster(await connect(options), options.cluster, options);
  const flags = SHARED_WITH_CHECK.flatMap((name) => (options[name] ? [`--${name}`, quoteForShell(options[name])] : []));
  if (options.json) printJson(scan);
  else print(renderScan(scan, flags));
  if ([...scan.instances, ...scan.nodes].some(({ cause }) => cause !== null) || scan.counts.failing > 0) return 1;
  return scan.clusterError === null ? 0 : 2;
}
