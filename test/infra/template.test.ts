import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { omit } from 'es-toolkit';
import { unzipSync } from 'fflate';
import { writeGenerated } from '../../cli/live/generated-folder.js';
import { joinwatch } from '../support/cli.js';
import { ACCOUNT, resolveTemplate } from '../support/template.js';
import { scratch, synth } from './support.js';

const PROD = { clusters: [{ name: 'prod' }] };
// Too large for the environment, so they travel in the reconciler's zip.
const withRules = (summary: string) => ({
  ...PROD,
  rules: Array.from({ length: 10 }, (_, n) => ({ id: `rule-${n}`, pattern: 'x', summary: summary.repeat(500) })),
});

const newFolder = () => mkdtempSync(join(scratch, 'template-'));
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const zipsIn = (out: string) => readdirSync(join(out, 'assets'));

function configFile(config: object) {
  const path = join(newFolder(), 'joinwatch.json');
  writeFileSync(path, JSON.stringify(config));
  return path;
}

const template = (config: object, out: string, ...more: string[]) =>
  joinwatch(['template', '--config', configFile(config), '--out', out, ...more]);

describe('joinwatch template', () => {
  it("needs nothing but a bucket, and would replace neither the first release's table nor its bucket", async () => {
    const out = join(newFolder(), 'new', 'folder');
    const changed = { ...PROD, retention: '7d', tags: { team: 'platform' }, permissionsBoundary: 'Boundary' };
    expect((await template(changed, out, '--stack', 'Blue')).code).toBe(0);
    const { Parameters, Rules, Resources } = JSON.parse(read(out, 'template.json'));
    expect([Object.keys(Parameters), Rules]).toEqual([['AssetBucket'], undefined]);

    // The lists are of what CloudFormation changes in place. Look a property up before you add it to one.
    const fixed = (id: string, inPlace: string[]) => omit(Resources[id].Properties, ['Tags', ...inPlace]);
    const keys = (range: string) => [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: range, KeyType: 'RANGE' },
    ];
    expect(
      fixed('JoinWatchTableE9A8D3B9', ['BillingMode', 'PointInTimeRecoverySpecification', 'TimeToLiveSpecification']),
    ).toEqual({
      AttributeDefinitions: ['pk', 'sk', 'open'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keys('sk'),
      LocalSecondaryIndexes: [{ IndexName: 'open', KeySchema: keys('open'), Projection: { ProjectionType: 'ALL' } }],
    });
    expect(
      fixed('JoinWatchEvidenceF8D79D0D', [
        'BucketEncryption',
        'LifecycleConfiguration',
        'PublicAccessBlockConfiguration',
      ]),
    ).toEqual({});
  });

  it('gives each function the zip with its code and its settings', async () => {
    const out = newFolder();
    await template(withRules('a'), out, '--stack', 'Blue');
    const { all } = resolveTemplate(JSON.parse(read(out, 'template.json')));
    const zips = all('Lambda::Function').map(({ properties: { Code } }) => {
      expect(read(out, 'main.tf')).toContain(`"${Code.S3Key.replace('joinwatch/Blue/', '')}"`);
      return unzipSync(readFileSync(join(out, Code.S3Key.replace('joinwatch/Blue', 'assets'))));
    });
    const text = (bytes) => Buffer.from(bytes).toString();
    expect(zips.map((zip) => text(zip['index.mjs']))).toEqual(['// intake', '// notifier', '// reconciler']);
    expect(JSON.parse(text(zips[2]['settings.json']))).toMatchObject({
      stack: 'Blue',
      core: { rules: { length: 10 } },
    });
  });

  it('prints commands that suit the folder, the stack and each mode', async () => {
    const out = join(newFolder(), 'my stack');
    const clusters = [{ name: 'a' }, { name: 'b', mode: 'replace' }, { name: 'c', mode: 'dry-run' }];
    const { stdout } = await template({ clusters }, out, '--stack', 'Blue');
    expect(stdout).toContain(`aws s3 cp --recursive '${out}/assets' "s3://$BUCKET/joinwatch/Blue/"`);
    expect(stdout).toContain(`deploy --stack-name Blue --template-file '${out}/template.json'`);
    expect(stdout).toMatch(/at a, then c\n.*joinwatch rbac \| kubectl[^]*at b\n.*joinwatch rbac --mode replace \|/);
    expect(stdout).toContain('joinwatch doctor --stack Blue');
  });

  it("replaces its own files, also with CRLF, removes its old zips, and leaves the user's", async () => {
    const out = newFolder();
    await template(withRules('a'), out);
    const before = zipsIn(out);
    const mine = ['terraform.tfstate', 'assets/mine.zip'];
    for (const name of mine) writeFileSync(join(out, name), 'precious');
    for (const name of ['main.tf', 'template.json', 'joinwatch.sha256'])
      writeFileSync(join(out, name), read(out, name).replaceAll('\n', '\r\n'));

    const { files } = JSON.parse((await template(withRules('b'), out, '--json')).stdout);
    const zips = zipsIn(out).filter((name) => name !== 'mine.zip');
    expect(files.slice(2)).toEqual(zips.map((name) => join(out, 'assets', name)));
    expect(zips.filter((name) => before.includes(name))).toHaveLength(2);
    expect(mine.map((name) => read(out, name))).toEqual(['precious', 'precious']);
  });

  it('keeps a file of its own that the user has edited', async () => {
    const out = newFolder();
    await template(PROD, out);
    const before = read(out, 'template.json');
    writeFileSync(join(out, 'main.tf'), '# mine', { flag: 'a' });
    expect(await template({ ...PROD, retention: '7d' }, out)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('main.tf is not as joinwatch wrote it'),
    });
    expect([read(out, 'main.tf').endsWith('# mine'), read(out, 'template.json')]).toEqual([true, before]);
  });

  const privateApi = { vpcId: 'vpc-0a', subnetIds: ['subnet-0b'] };
  it.each([
    [{ clusters: [{ name: 'prod', mode: 'replce' }] }, [], /joinwatch.json: clusters\[0\].mode/],
    [PROD, ['--stack', 'my_stack'], /--stack: expected a letter/],
    [{ clusters: Array.from({ length: 34 }, (_, n) => ({ name: `c${n}`, privateApi })) }, [], /5\d\d resources.*Split/],
  ])('refuses bad input %#, and makes no folder', async (config, more, message) => {
    const out = join(newFolder(), 'out');
    expect(await template(config, out, ...more)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(existsSync(out)).toBe(false);
  });
});

describe('a generated folder', () => {
  const files = new Map(['template.json', 'main.tf', 'assets/a.zip'].map((name) => [name, Buffer.from('generated')]));

  it.each(['main.tf', 'template.json', 'joinwatch.sha256', 'assets'])(
    "gets nothing if a %s of the user's is in the way",
    (name) => {
      const out = newFolder();
      writeFileSync(join(out, name), 'precious');
      expect(() => writeGenerated(out, files)).toThrow(name);
      expect([readdirSync(out), read(out, name)]).toEqual([[name], 'precious']);
    },
  );

  it.each([
    ['a folder', (path) => mkdirSync(path)],
    ['a broken link', (path) => symlinkSync('elsewhere', path)],
  ])('gets nothing if main.tf is %s', (_, make) => {
    const out = newFolder();
    make(join(out, 'main.tf'));
    expect(() => writeGenerated(out, files)).toThrow('main.tf');
    expect(readdirSync(out)).toEqual(['main.tf']);
  });
});

describe('permissionsBoundary', () => {
  const boundaries = ({ all }) => all('IAM::Role').map(({ properties }) => properties.PermissionsBoundary);

  it.each([
    ['Boundary', `arn:aws-cn:iam::${ACCOUNT}:policy/Boundary`],
    ['platform/Boundary', `arn:aws-cn:iam::${ACCOUNT}:policy/platform/Boundary`],
    ['arn:aws-cn:iam::aws:policy/PowerUserAccess', 'arn:aws-cn:iam::aws:policy/PowerUserAccess'],
  ])('%s is on every role', (permissionsBoundary, arn) => {
    const clusters = [{ name: 'prod', privateApi: { vpcId: 'vpc-0a', subnetIds: ['subnet-0b'] } }];
    const stack = synth({ configFile: configFile({ clusters, permissionsBoundary }) }, { partition: 'aws-cn' });
    expect(boundaries(stack)).toEqual(Array(4).fill(arn));
  });

  it('is a policy in the props, beside tags', () => {
    const stack = synth((scope) => ({
      ...PROD,
      permissionsBoundary: ManagedPolicy.fromManagedPolicyName(scope, 'Boundary', 'Limits'),
      tags: { team: 'platform' },
    }));
    expect(boundaries(stack)).toEqual(Array(3).fill(`arn:aws:iam::${ACCOUNT}:policy/Limits`));
    expect(stack.one('DynamoDB::Table').properties.Tags).toEqual([{ Key: 'team', Value: 'platform' }]);
  });
});
