import { gzipSync } from 'node:zlib';
import { randomBytes } from 'node:crypto';
import { OPERATING_SYSTEMS } from '../../lambda/core/evidence/checks/user-data/findings.js';
import { summariseUserData } from '../../lambda/core/evidence/checks/user-data/summary.js';
import { joinwatch } from '../support/cli.js';
import { fc } from '../support/fuzz.js';

const HEAD = 'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n';
const NODE_CONFIG = `${HEAD}  cluster:\n    name: demo\n    apiServerEndpoint: https://api.example\n    certificateAuthority: Y2E=\n    cidr: 172.20.0.0/16\n`;
const KUBELET_ONLY = `${HEAD}  kubelet:\n    flags: [--v=2]\n`;
const NO_CIDR = NODE_CONFIG.replace(/.*cidr.*\n/, '');
const TOML =
  '[settings.kubernetes]\ncluster-name = "demo"\napi-server = "https://api.example"\ncluster-certificate = "Y2E="\n';
const BOOTSTRAP = '#!/bin/bash\nset -e\n/etc/eks/bootstrap.sh demo\n';
const CLOUD_CONFIG = '#cloud-config\nruncmd:\n  - kubeadm join api.example:6443\n';
const IGNITION =
  '{\n"ignition": {"version": "3.4.0"},\n"storage": {"files": [\n{"path": "/etc/a", "mode": 420}\n]}\n}\n';
const TALOS =
  'version: v1alpha1\nmachine:\n  type: worker\ncluster:\n  controlPlane:\n    endpoint: https://api.example:6443\n';
const WINDOWS = '<powershell>\n& Start-EKSBootstrap.ps1 -EKSClusterName demo\n</powershell>\n';

const base64 = (data) => Buffer.from(data).toString('base64').replace(/.{76}/g, '$&\n');
/** The first part's own first line is line 7. */
const mime = (...parts) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n${parts.map(([type, text]) => `--B\nContent-Type: ${type}\n\n${text}`).join('')}--B--\n`;
const config = (text) => ['application/node.eks.aws', text];
const script = (text) => ['text/x-shellscript', text];

const run = (stdin, os: string, ...more: string[]) =>
  joinwatch(['preflight', '--user-data', '-', '--os', ...os.split(' '), ...more], { stdin });
async function json(stdin, os: string) {
  const { code, stdout } = await run(stdin, os, '--json');
  return { code, ...JSON.parse(stdout) };
}

// prettier-ignore
const SOUND = [
  ['a NodeConfig', 'al2023', NODE_CONFIG],
  ['a NodeConfig in JSON', 'al2023', '{"apiVersion":"node.eks.aws/v1alpha1","kind":"NodeConfig","spec":{"cluster":{"name":"a","apiServerEndpoint":"https://a","certificateAuthority":"Y2E=","cidr":"fd00::/108"}}}'],
  ['NodeConfigs that are complete between them', 'al2023', mime(config(NO_CIDR), config(`${HEAD}  cluster:\n    cidr: 10.0.0.0/16\n`))],
  ['a part of one that Karpenter completes', 'al2023 --merged-by karpenter', NO_CIDR],
  ['a script that writes a NodeConfig', 'al2023', `#!/bin/bash\ncat > /etc/eks/nodeadm.d/a.yaml <<EOF\n${NODE_CONFIG}EOF\n`],
  ['a script that only looks for bootstrap.sh', 'al2023 --merged-by karpenter', '#!/bin/sh\nif [ -f /etc/eks/bootstrap.sh ]; then\n  sed -i s/a/b/ /etc/eks/bootstrap.sh\nfi\n'],
  ['another installer', 'al2023', CLOUD_CONFIG],
  ['bootstrap.sh', 'al2', BOOTSTRAP],
  ['a MIME message that cloud-init reads without its end', 'al2', mime(script(BOOTSTRAP)).replace('--B--\n', '')],
  ['TOML', 'bottlerocket', `${TOML}[settings.kubernetes.node-taints]\n"a.b/c" = ["x:NoSchedule"]\n`],
  ['a placeholder that Karpenter overwrites', 'bottlerocket --merged-by karpenter', TOML.replace('Y2E=', 'later')],
  ['Ignition', 'flatcar', IGNITION],
  ['a cloud-config', 'flatcar', CLOUD_CONFIG],
  ['MIME on a release that reads it', 'flatcar:4081', mime(['text/cloud-config', CLOUD_CONFIG])],
  ['a cloud-config', 'ubuntu', CLOUD_CONFIG],
  ['what libyaml takes and YAML 1.2 does not', 'ubuntu', `${CLOUD_CONFIG}  - "echo a\nb"#c\npackages: [\njq,\ngit\n]\npackages: []\n`],
  ['a lone hyphen, and tabs in text', 'ubuntu', `${CLOUD_CONFIG}  - [tar, -xf, -] # a\tb\n  - |\n    \techo\n`],
  ['a Jinja template', 'ubuntu', `## template: jinja\n${CLOUD_CONFIG}hostname: {{ ds.meta_data.hostname }}\n`],
  ['a machine configuration', 'talos', `${TALOS}---\napiVersion: v1alpha1\nkind: HostnameConfig\n`],
  ['PowerShell', 'windows', `${WINDOWS}<persist>true</persist>`],
  ['EC2Launch tasks', 'windows', 'version: 1.0\ntasks:\n  - task: executeScript\n'],
  ['nothing, where EKS adds it all', 'al2023 --merged-by eks', ''],
];

// prettier-ignore
const BROKEN = [
  ['bootstrap.sh', 'al2023', BOOTSTRAP, 3, 'nodeadm'],
  ['bootstrap.sh in a later part', 'al2023', mime(config(KUBELET_ONLY), script(BOOTSTRAP)), 17, 'nodeadm'],
  ['bootstrap.sh beside a whole NodeConfig', 'al2023', mime(config(NODE_CONFIG), script(BOOTSTRAP)), 20, 'nodeadm'],
  ['bootstrap.sh in an encoded file', 'al2023', `#cloud-config\nwrite_files:\n- path: /a\n  encoding: b64\n  content: ${btoa(BOOTSTRAP)}\n`, 5, 'nodeadm'],
  ['an endpoint that was never filled in', 'al2023', NODE_CONFIG.replace(/https:.*/, '${endpoint}'), 6, 'not a URL'],
  ['a name that was never filled in', 'al2023', NODE_CONFIG.replace('demo', '$CLUSTER'), 5, 'not a name'],
  ['a NodeConfig without a CIDR', 'al2023', mime(config(NO_CIDR)), 10, 'lacks spec.cluster.cidr'],
  ['a key in the wrong case', 'al2023', NODE_CONFIG.replace('apiServer', 'apiserver'), 4, 'apiServerEndpoint'],
  ['a CA that is no base64', 'al2023', NODE_CONFIG.replace('Y2E=', '${ca}'), 7, 'base64'],
  ['a CIDR that is none', 'al2023', NODE_CONFIG.replace('/16', ''), 8, 'CIDR'],
  ['flags as one string', 'al2023', `${NODE_CONFIG}  kubelet:\n    flags: --v=2\n`, 10, 'spec.kubelet.flags must be a list'],
  ['broken TOML for containerd', 'al2023', `${NODE_CONFIG}  containerd:\n    config: "[a"\n`, 10, 'TOML'],
  ['another API version', 'al2023', NODE_CONFIG.replace('v1alpha1', 'v1'), 1, 'apiVersion'],
  ['a cluster outside spec', 'al2023', `${HEAD}cluster:\n  name: a\n`, 4, 'spec.cluster'],
  ['a tab', 'al2023', mime(config(NODE_CONFIG.replace('    cidr', '\tcidr'))), 14, 'tab'],
  ['a fault in an encoded part', 'al2023', mime(config(`${base64(NO_CIDR)}\n`)), 7, 'line 4 of the encoded part'],
  ['a NodeConfig of the wrong type', 'al2023', mime(['text/cloud-config', NODE_CONFIG]), 7, 'another type'],
  ['a MIME message without its end', 'al2023', mime(config(NODE_CONFIG)).replace('--B--\n', ''), 14, 'never closed'],
  ['headers that run into the body', 'al2023', mime(config(`---\n${NODE_CONFIG}`)).replace('aws\n\n', 'aws\n'), 6, 'empty line'],
  ['a bare NodeConfig', 'al2023 --merged-by eks', KUBELET_ONLY, 1, 'MIME'],
  ['a bare cloud-config', 'al2023 --merged-by karpenter', CLOUD_CONFIG, 1, 'as a NodeConfig'],
  ['a NodeConfig', 'al2', NODE_CONFIG, 1, 'nodeadm'],
  ['another boundary', 'al2', mime(script(BOOTSTRAP)).replace('"B"', '"C"'), 2, 'boundary'],
  ['no MIME-Version', 'al2', mime(script(BOOTSTRAP)).replace(/.*\n/, ''), 1, 'MIME-Version'],
  ['an indented MIME message', 'al2', mime(script(BOOTSTRAP)).replace(/^/gm, '  '), 1, 'first line'],
  ['an empty line before #!', 'al2', `\n${BOOTSTRAP}`, 1, '#!'],
  ['a byte-order mark before #!', 'al2', `\ufeff${BOOTSTRAP}`, 1, 'byte-order mark'],
  ['a script', 'bottlerocket', BOOTSTRAP, 1, 'only TOML'],
  ['a value without quotes', 'bottlerocket', `${TOML}cluster-domain = a.b\n`, 5, 'TOML'],
  ['a table given twice', 'bottlerocket', `${TOML}[settings.kubernetes]\n`, 5, 'twice'],
  ['a misspelt setting', 'bottlerocket', `${TOML}max_pods = 5\n`, 5, 'max-pods'],
  ['a number in quotes', 'bottlerocket', `${TOML}max-pods = "5"\n`, 5, 'a number'],
  ['no certificate', 'bottlerocket', `# a\n${TOML.replace(/.*certificate.*/, '')}`, 2, 'cluster-certificate'],
  ['no settings table', 'bottlerocket', TOML.replace('settings.', ''), 1, '[settings]'],
  ['MIME', 'flatcar', mime(script('#!/bin/sh\n')), 1, 'MIME'],
  ['a comma too many', 'flatcar', IGNITION.replace('420}', '420,}'), 4, 'JSON'],
  ['an unknown version', 'flatcar', IGNITION.replace('3.4', '4.0'), 2, 'version'],
  ['a relative path', 'flatcar', IGNITION.replace('/etc', 'etc'), 4, 'absolute'],
  ['Butane', 'flatcar', 'variant: flatcar\nversion: 1.0.0\n', 1, 'Butane'],
  ['gzipped Ignition', 'flatcar', gzipSync(IGNITION), 1, 'gzip'],
  ['a script with CRLF', 'flatcar', '#!/bin/sh\r\nkubeadm join\r\n', 1, 'CRLF'],
  ['a command with a colon', 'ubuntu', `${CLOUD_CONFIG}  - echo a: b\n`, 4, 'runcmd[1]'],
  ['a quote that is never closed', 'ubuntu', `${CLOUD_CONFIG}  - "echo\n    a\nb: c\n`, 4, 'YAML'],
  ['a bracket that is never closed', 'ubuntu', '#cloud-config\npackages: [a, b\nruncmd:\n  - a\n', 2, 'YAML'],
  ['wrong indentation in a part', 'ubuntu', mime(['text/cloud-config', `${CLOUD_CONFIG} - b\n`]), 10, 'YAML'],
  ['a tab after a value', 'ubuntu', `${CLOUD_CONFIG}a: b\t\n`, 4, 'tab'],
  ['a key that is indented too far', 'al2023', NODE_CONFIG.replace('cidr', '  cidr'), 8, 'indentation'],
  ['a misspelt runcmd', 'ubuntu', CLOUD_CONFIG.replace('runcmd', 'run_cmd'), 2, 'runcmd'],
  ['no #cloud-config line', 'ubuntu', CLOUD_CONFIG.replace('#', '# '), 1, 'ignores'],
  ['Latin-1', 'ubuntu', Buffer.from(`${CLOUD_CONFIG}# café\n`, 'latin1'), 4, 'UTF-8'],
  ['an encoded script with CRLF', 'ubuntu', `${CLOUD_CONFIG}write_files:\n- {path: /a, encoding: b64, content: "${btoa('#!/bin/sh\r\n')}"}\n`, 5, 'CRLF'],
  ['gzip that is cut short', 'ubuntu', gzipSync(CLOUD_CONFIG).subarray(0, 30), 1, 'gzip'],
  ['a cloud-config', 'talos', CLOUD_CONFIG, 1, 'machine configuration'],
  ['an unknown type', 'talos', TALOS.replace('worker', 'node'), 3, 'machine.type'],
  ['no endpoint', 'talos', TALOS.replace(/ +endpoint.*/, '    localAPIServerPort: 1'), 5, 'endpoint'],
  ['no closing tag', 'windows', `\n${WINDOWS.replace('</powershell>', '')}`, 2, 'never closed'],
  ['no tags', 'windows', WINDOWS.replace(/<.*>/g, ''), 1, 'tags'],
  ['a shell script', 'windows', BOOTSTRAP, 1, 'tags'],
];

describe('preflight --user-data', () => {
  it.each(SOUND)('passes %s on %s, with LF or CRLF', async (_, os, data) => {
    for (const saved of [data, data.replaceAll('\n', '\r\n')])
      expect(await json(saved, os)).toMatchObject({ code: 0, cause: 'none', evidence: [] });
  });

  it.each(BROKEN)('gives the line of %s on %s', async (_, os, data, line, words) => {
    const { code, cause, evidence } = await json(data, os);
    expect({ code, cause }).toEqual({ code: 1, cause: 'userdata-invalid' });
    expect(evidence[0]).toEqual({ source: 'stdin', line, text: expect.stringContaining(words) });
  });

  it.each([
    ['base64', base64],
    ['gzip', gzipSync],
    ['base64 of gzip', (text) => base64(gzipSync(text))],
    ['base64 as the AWS CLI prints it', (text) => `"${btoa(text)}"\n`],
    ['base64 as PowerShell saves it', (text) => Buffer.from(`\ufeff${btoa(text)}\r\n`, 'utf16le')],
    ['CRLF and a byte-order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ])('reads %s as it reads plain text', async (_, save) => {
    for (const text of [NODE_CONFIG, NO_CIDR])
      expect(await json(save(text), 'al2023')).toEqual(await json(text, 'al2023'));
  });

  it("measures EC2's limit before base64 and after gzip", async () => {
    const sized = (length) => BOOTSTRAP.padEnd(length, '#');
    for (const fits of [sized(16384), base64(sized(16384)), gzipSync(sized(99_000))])
      expect(await json(fits, 'al2')).toMatchObject({ cause: 'none' });
    expect((await json(sized(16385), 'al2')).evidence).toMatchObject([
      { line: 4, text: expect.stringContaining('16385') },
    ]);
    const noise = gzipSync(`${BOOTSTRAP}# ${randomBytes(17_000).toString('hex')}`);
    expect((await json(noise, 'al2')).summary).toContain('even in gzip');
  });

  it.each([
    ['al2023', KUBELET_ONLY],
    ['al2', mime(script('#!/bin/sh\necho a\n'))],
    ['bottlerocket', '[settings.kernel]\nlockdown = "integrity"\n'],
  ])(
    'lists user data for %s that names no cluster as not checked, unless told that it is the whole',
    async (os, data) => {
      expect(await run(data, os)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Not checked[^]*--merged-by/),
      });
      expect(await json(data, `${os} --merged-by none`)).toMatchObject({ code: 1, cause: 'bootstrap-never-ran' });
    },
  );

  it('fails empty user data, which is more often a broken pipeline', async () => {
    expect(await json('', 'al2023')).toMatchObject({ code: 1, cause: 'bootstrap-never-ran' });
  });

  it('points to --merged-by only where that would make the file sound', async () => {
    expect((await run(NO_CIDR, 'al2023')).stdout).toMatch(/a machine would not join[^]*2\. .*--merged-by/);
    expect((await run(BOOTSTRAP, 'al2023')).stdout).not.toContain('--merged-by');
  });

  it('claims no stage as passed', async () => {
    expect((await json(NO_CIDR, 'al2023')).stages.filter(({ status }) => status !== 'not-seen')).toEqual([
      { stage: 'bootstrap', status: 'failed' },
    ]);
  });

  it.each([
    [[], 'give one of'],
    [['--group', 'a', '--node-pool', 'b'], 'give one of'],
    [['--user-data', '-'], 'needs --os'],
    [['--user-data', '-', '--os', 'beos'], 'al2, al2023'],
    [['--user-data', 'no-such-file', '--os', 'al2'], 'no such file'],
    [['--user-data', 'docs', '--os', 'al2'], 'folder'],
    [['--user-data', '-', '--os', 'al2'], '1 MiB'],
  ])('refuses %j', async (args, words) => {
    const result = await joinwatch(['preflight', ...args], { stdin: '#'.repeat(2 << 20) });
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
  });
});

it('neither throws nor quotes a secret, wherever in the user data it stands', () => {
  const samples = [...SOUND, ...BROKEN].map(([, , data]) => data).filter((data) => typeof data === 'string');
  const secrets = [
    'hunter2',
    '\nhunter2: [',
    '*hunter2 ',
    '!hunter2 ',
    '\nhunter2 = 1\n',
    '"\\hunter2',
    '\n  featureGates: {hunter2: 1}\n',
  ];
  fc.assert(
    fc.property(fc.constantFrom(...samples), fc.nat(), fc.constantFrom(...secrets), (sample, where, secret) => {
      const at = where % (sample.length + 1);
      const summary = summariseUserData(Buffer.from(sample.slice(0, at) + secret + sample.slice(at)));
      expect(JSON.stringify(OPERATING_SYSTEMS.map((os) => summary.review({ os })))).not.toContain('hunter2');
    }),
    { numRuns: 400 },
  );
});
