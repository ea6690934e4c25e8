import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { loadConfig } from '../../lambda/adapters/documents.js';
import { denied, json, run, undeployed, useFolder } from './account.js';

const path = useFolder();
const member = (name: string, tags = {}) => ({ tags: { [`kubernetes.io/cluster/${name}`]: 'owned', ...tags } });

async function init(name: string) {
  const result = await json('init', '--output', path(name));
  return { ...result, config: loadConfig(path(name)) };
}

describe('init', () => {
  it('writes a commented file that loads, with every cluster in notify mode', async () => {
    const kops = member('prod.example.com', { 'kops.k8s.io/instancegroup': 'nodes' });
    undeployed({ instances: [kops, member('2024'), member('no', { 'eks:nodegroup-name': 'a\nmode: replace' })] });
    const { clusters, config, text } = await init('all.yaml');
    expect(clusters.map(({ name, kind }) => `${name} ${kind}`)).toEqual([
      '2024 self-managed',
      'demo EKS',
      'no self-managed',
      'prod.example.com kOps',
    ]);
    expect(config.clusters.map(({ mode }) => mode)).toEqual(Array(4).fill('notify'));
    expect(config.clusters[1].access).toEqual({ kind: 'eks', createAccessEntry: true });
    expect(config.clusters[3].access).toEqual({ kind: 'kubeconfig', secret: 'joinwatch/prod.example.com' });

    // What it offers in comments must load too.
    writeFileSync(path('more.yaml'), text.replace(/# (?=grace:|groups:|destinations:| {2}(?! *aws ))/g, ''));
    const more = loadConfig(path('more.yaml'));
    expect([more.clusters[3].groups[0].pattern, more.destinations.length]).toEqual(['nodes', 3]);
  });

  it.each([
    [{ publicAccess: false }, { vpcId: 'vpc-1', subnetIds: ['subnet-1'], securityGroupId: 'sg-1' }, true],
    [{ publicAccessCidrs: ['203.0.113.0/24'] }, expect.anything(), true],
    [{ authenticationMode: 'CONFIG_MAP' }, undefined, false],
  ])('suits an EKS cluster with %j', async (eks, privateApi, createAccessEntry) => {
    const { account } = undeployed({});
    const usual = await account.inspector.eksCluster('demo');
    account.inspector.eksCluster = async () => ({
      ...usual,
      vpcId: 'vpc-1',
      subnetIds: ['subnet-1'],
      securityGroupIds: ['sg-1'],
      ...eks,
    });
    const [cluster] = (await init(`${Object.keys(eks)}.yaml`)).config.clusters;
    expect(cluster.access).toEqual({ kind: 'eks', createAccessEntry });
    expect({ privateApi: cluster.privateApi }).toMatchObject({ privateApi });
  });

  it('overwrites a file only with --force, and prints with -', async () => {
    undeployed({});
    writeFileSync(path('mine.yaml'), 'precious');
    expect(await run('init', '--output', path('mine.yaml'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect(readFileSync(path('mine.yaml'), 'utf8')).toBe('precious');
    expect((await run('init', '--output', path('mine.yaml'), '--force')).stdout).toContain('npx cdk deploy -c config=');
    expect((await run('init', '--output', '-')).stdout).toBe(readFileSync(path('mine.yaml'), 'utf8'));
  });

  it('outside a clone, names a page that exists and a way to deploy that needs no CDK app', async () => {
    undeployed({});
    const clone = process.cwd();
    process.chdir(path('.'));
    try {
      expect((await run('init')).stdout).toContain('joinwatch template --config joinwatch.yaml --out');
      expect(existsSync(/\. (\S+) has every key/.exec(readFileSync('joinwatch.yaml', 'utf8'))[1])).toBe(true);
    } finally {
      process.chdir(clone);
    }
  });

  it('says what it left out, and writes nothing if it finds nothing', async () => {
    const { account } = undeployed({ instances: [member('two words.x')] });
    account.eksClusterNames = denied('eks:ListClusters');
    expect((await init('some.yaml')).notes).toEqual([
      expect.stringContaining('eks:ListClusters'),
      expect.stringContaining('"two words.x"'),
    ]);
    account.compute.liveInstances = async () => [];
    expect((await run('init', '--output', path('none.yaml'))).stderr).toContain('found no EKS cluster');
    expect(existsSync(path('none.yaml'))).toBe(false);
  });
});
