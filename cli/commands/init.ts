import { existsSync } from 'node:fs';
import { quoteForShell } from '../../lambda/core/util/shell.js';
import { plural } from '../../lambda/core/util/strings.js';
import type { AccountOptions } from '../live/account.js';
import { connect } from '../live/connect.js';
import { alreadyThere, saveFile } from '../live/files.js';
import { draftConfiguration, findClusters, type FoundCluster } from '../live/init.js';
import { takeNotes } from '../live/results.js';
import { whereIs } from '../live/stacks.js';
import { ownCommand, shippedPath } from '../package-root.js';
import { print, printJson, progress, style } from '../terminal.js';
import { block, columns, paragraphs } from '../views/layout.js';

const DEFAULT_PATH = 'joinwatch.yaml';

export async function run(options: AccountOptions & { output?: string; force?: boolean }): Promise<number> {
  const path = options.output === '-' ? null : (options.output ?? DEFAULT_PATH);
  if (path !== null && !options.force && existsSync(path)) throw alreadyThere(path);
  const account = await connect(options);
  progress(`Looking for clusters in ${whereIs(account)}…`);
  const { notes, note } = takeNotes();
  const found = await findClusters(account, note);
  const text = draftConfiguration(account, found);
  if (path !== null) saveFile(path, text, options.force);

  const clusters = found.map(({ name, kind, instances, groups }) => ({ name, kind, instances, groups }));
  if (options.json) printJson({ path, clusters, text, notes });
  else print(path === null ? text : renderFound(found, path, options));
  return 0;
}

function renderFound(found: FoundCluster[], path: string, { profile, region }: AccountOptions): string {
  const rows = found.map(({ name, kind, instances, eks }) => {
    const todo = eks
      ? eks.authenticationMode === 'CONFIG_MAP'
        ? 'needs a role mapping in aws-auth'
        : ''
      : 'needs a kubeconfig secret';
    return [name, kind, plural(instances, 'instance'), style.yellow(todo)];
  });
  const flag = (name: string, value?: string) => (value === undefined ? '' : ` ${name} ${quoteForShell(value)}`);
  const joinwatch = ownCommand();
  // Only a clone has the CDK app.
  const deploy =
    shippedPath('cdk.json') === 'cdk.json'
      ? [
          `${region ? `AWS_REGION=${quoteForShell(region)} ` : ''}npx cdk deploy${flag('-c', path === DEFAULT_PATH ? undefined : `config=${path}`)}${flag('--profile', profile)}`,
          `${joinwatch} rbac | kubectl apply -f -${found.length > 1 ? '   # in each cluster' : ''}`,
          `${joinwatch} doctor --send-test${flag('--profile', profile)}${flag('--region', region)}`,
        ]
      : [`${joinwatch} template${flag('--config', path)} --out joinwatch-stack`, 'Run the commands that it prints.'];
  const steps = [`Read ${path}, remove any cluster that you do not want watched, and add a destination.`, ...deploy];
  return paragraphs(
    block(`Found ${plural(found.length, 'cluster')}`, columns(rows)),
    block(
      'Next',
      steps.map((step, index) => `${index + 1}. ${step}`),
    ),
  );
}
