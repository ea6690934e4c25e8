// What `joinwatch template` writes, before cfn-lint, the ready app, OpenTofu and moto.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { ListFunctionsCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { CreateBucketCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { parse } from 'yaml';
import { useProgram } from '../cli/program.js';
import { rigProgram, useAws } from '../rig/index.js';
import { synthesize } from './deploy.js';

const aws = useAws();
const { run, runWith, json, path } = useProgram(aws);
const read = (name: string) => readFileSync(path(name), 'utf8');

async function exec(program: string, args: string[], env = {}) {
  const options = { cwd: path('.'), env: { ...aws.env(), HOME: path('.'), ...env } };
  const { stdout } = await promisify(execFile)(rigProgram(program), args, options).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

const tofu = (...args: string[]) =>
  exec('tofu', ['-chdir=stack', ...args, '-no-color'], {
    TF_CLI_CONFIG_FILE: path('tofurc'),
    TF_VAR_asset_bucket: 'assets',
    TF_INPUT: '0',
    CHECKPOINT_DISABLE: '1',
  });

/** Two things that moto cannot do: name a FIFO queue, and make a dashboard of the alarms that it drops. */
function suitMoto(file: string) {
  const template = JSON.parse(read(file));
  for (const [logicalId, { Type, Properties }] of Object.entries(template.Resources)) {
    if (Properties.FifoQueue) Properties.QueueName = `${logicalId}.fifo`;
    if (Type === 'AWS::CloudWatch::Dashboard') delete template.Resources[logicalId];
  }
  writeFileSync(path(file), JSON.stringify(template));
}

async function applyModule() {
  // With a mirror as the only source, OpenTofu asks no registry.
  const provider = rigProgram('../plugins/registry.terraform.io/hashicorp/aws/6.46.0');
  const mirrored = path('mirror/registry.opentofu.org/hashicorp/aws/6.46.0');
  mkdirSync(mirrored, { recursive: true });
  for (const platform of readdirSync(provider)) symlinkSync(`${provider}/${platform}`, `${mirrored}/${platform}`);
  writeFileSync(path('tofurc'), `provider_installation {\n  filesystem_mirror { path = "${path('mirror')}" }\n}\n`);
  writeFileSync(path('prod.yaml'), 'clusters: [{ name: prod }]');
  await run('template', '--config', 'prod.yaml', '--out', 'stack', '--stack', 'Blue');
  suitMoto('stack/template.json');
  await aws.client(S3Client).send(new CreateBucketCommand({ Bucket: 'assets' }));
  await tofu('fmt', '-check');
  await tofu('init');
  return tofu('apply', '-auto-approve');
}

// The provider sleeps for ten seconds after it makes a stack, so the other tests run meanwhile.
let applied;
beforeAll(() => {
  applied = applyModule().catch((error) => error.message);
});

describe('with every optional resource', () => {
  const everything = parse(readFileSync('test/infra/everything.yaml', 'utf8'));
  const write = (out: string, TZ: string) => runWith({ TZ }, 'template', '--config', 'all.json', '--out', out);
  let template;
  beforeAll(async () => {
    writeFileSync(path('all.json'), JSON.stringify(everything));
    expect(await write('all', 'Asia/Tokyo')).toMatchObject({ code: 0 });
    template = JSON.parse(read('all/template.json'));
  });

  it('writes the same bytes at another time and in another zone', async () => {
    await write('again', 'America/Denver');
    expect(read('again/joinwatch.sha256')).toBe(read('all/joinwatch.sha256'));
  });

  it('differs from the ready app only in where the zips are', async () => {
    mkdirSync(path('cdk'));
    const unplaced = ({ Resources, Outputs }) =>
      JSON.parse(JSON.stringify({ Resources, Outputs }), (key, value) => {
        if (key === 'S3Key') return value.split('/').at(-1);
        return ['S3Bucket', 'Metadata'].includes(key) ? undefined : value;
      });
    expect(unplaced(template)).toEqual(unplaced(await synthesize(path('cdk'), 'JoinWatch', everything)));
  });

  it('passes cfn-lint, and tags every resource whose schema there has tags', async () => {
    // conda-forge's launcher is broken. W3005 is about the DependsOn that the CDK writes for every function.
    const lint = ['-c', 'from cfnlint.runner import main; main()', '-i', 'W3005', '-t', 'all/template.json'];
    expect(await exec('python', lint)).toBe('');

    const resources = Object.values(template.Resources);
    const listTaggable = `import sys
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER as schemas
print(*(name for name in sys.argv[1:] if 'Tags' in schemas.get_resource_schema('us-east-1', name).schema['properties']))`;
    const taggable = (await exec('python', ['-c', listTaggable, ...resources.map(({ Type }) => Type)])).split(/\s/);
    const tags = resources.filter(({ Type }) => taggable.includes(Type)).map(({ Properties }) => Properties.Tags);
    expect(tags.length).toBeGreaterThan(30);
    for (const each of tags) expect(each).toContainEqual({ Key: 'cost center', Value: '0420' });
  });
});

describe('the Terraform module', () => {
  it('makes a stack from the zips, which the command line finds', async () => {
    expect(await applied).toMatch(/Apply complete![^]*role_arns = \{\s+"prod" = "arn:aws:iam::\d+:role\//);

    const { Contents } = await aws.client(S3Client).send(new ListObjectsV2Command({ Bucket: 'assets' }));
    const zips = Contents.map(({ Key }) => Key).filter((key) => key.endsWith('.zip'));
    const sizes = zips.map((key) => readFileSync(path(key.replace('joinwatch/Blue', 'stack/assets'))).length);
    const { Functions } = await aws.client(LambdaClient).send(new ListFunctionsCommand({}));
    expect(Functions).toHaveLength(3);
    expect(Functions.map(({ CodeSize }) => CodeSize).sort()).toEqual(sizes.sort());
    expect(await json('pause', '--stack', 'Blue', '--reason', 'test')).toMatchObject({ code: 0, cluster: 'prod' });
  });

  it('does not replace the stack when an upgrade forgets its name', async () => {
    cpSync(path('all'), path('stack'), { recursive: true });
    await expect(tofu('plan')).rejects.toThrow(/Write them again with\s+--stack\s+Blue[^]*will be updated in-place/);
  });
});
