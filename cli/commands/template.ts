import { join } from 'node:path';
import { group } from 'd3-array';
import type { Template } from '../../infra/template.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { quoteForShell } from '../../lambda/core/util/shell.js';
import { writeGenerated } from '../live/generated-folder.js';
import { ownCommand } from '../package-root.js';
import { print, printJson, progress } from '../terminal.js';
import { block, paragraphs } from '../views/layout.js';

interface Options {
  config: string;
  out: string;
  stack?: string;
  json?: boolean;
}

export async function run({ config, out, stack = 'JoinWatch', json }: Options): Promise<number> {
  if (out === '') throw new InputError('--out takes a folder.');
  const { makeTemplate } = await import('../../infra/template.js').catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    const fix = 'Install them beside it: npm install aws-cdk-lib constructs';
    throw new InputError(`template needs two packages that were not installed with joinwatch. ${fix}`, {
      cause: error,
    });
  });
  const template = makeTemplate(stack, config);
  writeGenerated(out, template.files);
  progress(`Wrote template.json, main.tf and ${template.files.size - 2} zips to ${out}`);

  const steps = nextSteps(stack, out, template);
  if (json) printJson({ stack, files: [...template.files.keys()].map((name) => join(out, name)), steps });
  else print(paragraphs(...steps.map(({ title, commands }) => block(title, commands))));
  return 0;
}

function nextSteps(
  stack: string,
  out: string,
  { prefix, clusters }: Template,
): { title: string; commands: string[] }[] {
  const path = (name: string) => quoteForShell(join(out, name));
  const terraform = `terraform -chdir=${path('.')}`;
  const byRoles = group(clusters, ({ mode }) => (mode === 'replace' ? ' --mode replace' : ''));
  return [
    { title: "Name a bucket of yours in the clusters' account and region", commands: ['BUCKET=YOUR_BUCKET'] },
    {
      title: 'Deploy with the AWS CLI',
      commands: [
        `aws s3 cp --recursive ${path('assets')} "s3://$BUCKET/${prefix}/"`,
        `aws cloudformation deploy --stack-name ${stack} --template-file ${path('template.json')} --capabilities CAPABILITY_IAM` +
          ` --s3-bucket "$BUCKET" --s3-prefix ${prefix} --parameter-overrides "AssetBucket=$BUCKET"`,
      ],
    },
    {
      title: 'Or with Terraform or OpenTofu',
      commands: [`${terraform} init`, `${terraform} apply -var "asset_bucket=$BUCKET"`],
    },
    ...[...byRoles].map(([flags, members]) => ({
      title: `Grant its roles, with kubectl pointed at ${members.map(({ name }) => name).join(', then ')}`,
      commands: [`${ownCommand()} rbac${flags} | kubectl apply -f -`],
    })),
    {
      title: 'Test it two minutes later. If a cluster does not let joinwatch in, this says how to do that',
      commands: [`${ownCommand()} doctor --stack ${stack} --send-test`],
    },
  ];
}
