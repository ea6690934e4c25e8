import { gzipSync } from 'node:zlib';
import { summariseUserData } from '../../lambda/core/evidence/checks/user-data/summary.js';
import { fc } from '../support/fuzz.js';
import { DEFAULTS, inspect, judges, NOT_EKS } from './support.js';

const AL2023 = 'amazon-eks-node-al2023-arm64-standard-1.33-v20250920';
const AL2 = 'amazon-eks-node-1.32-v20250920';
const BOTTLEROCKET = 'bottlerocket-aws-k8s-1.33-x86_64-v1.47.0-6154605b';
const BOOTSTRAP = '#!/bin/bash\nset -ex\n/etc/eks/bootstrap.sh demo\n';
const TOML =
  '[settings.kubernetes]\napi-server = "https://api.example"\ncluster-certificate = "Y2E="\ncluster-name = "a"\n';
const INVALID = 'proves userdata-invalid';

const on = (name, userData, isPublic = true) => ({
  account: { images: { 'ami-0sim': { name, public: isPublic } } },
  userData,
});
const wrapped = (data) => Buffer.from(data).toString('base64').replace(/.{76}/g, '$&\r\n');
const nodeConfigPart = wrapped(DEFAULTS.userData);
const mime = (...parts) =>
  `MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="B"\r\n\r\n${parts.map((part) => `--B\r\nContent-Type: ${part === nodeConfigPart ? 'application/node.eks.aws' : 'text/x-shellscript'}\r\n\r\n${part}\r\n`).join('')}--B--\r\n`;

// prettier-ignore
judges('user-data', [
  ['MIME on an old Flatcar', INVALID, on('Flatcar-stable-3602.2.3-hvm', mime('#!/bin/sh'))],
  ['gzipped MIME on an old Flatcar', INVALID, on('Flatcar-stable-2905.2.0-hvm', gzipSync(mime('#!/bin/sh')))],
  ['MIME on a newer Flatcar', 'pass', on('Flatcar-stable-3760.2.0-hvm', mime('#!/bin/sh'))],
  ['a script that writes MIME on an old Flatcar', 'pass', on('Flatcar-stable-2905.2.0-hvm', `#!/bin/sh\n${mime('x')}`)],
  ['bootstrap.sh on AL2023', INVALID, on(AL2023, BOOTSTRAP), 'NodeConfig'],
  ['the same in a gzipped base64 part', INVALID, on(AL2023, mime(wrapped(gzipSync(BOOTSTRAP))))],
  ['the same on a private image of that name', 'suspects userdata-invalid', on(AL2023, BOOTSTRAP, false)],
  ['bootstrap.sh beside a NodeConfig', 'pass', on(AL2023, mime(BOOTSTRAP, nodeConfigPart))],
  ['bootstrap.sh in a comment', 'suspects bootstrap-never-ran', on(AL2023, '#!/bin/sh\n# /etc/eks/bootstrap.sh demo\n')],
  ['TOML on AL2023', INVALID, on(AL2023, TOML)],
  ['a script that fetches another', 'pass', on(AL2023, '#!/bin/sh\naws s3 cp s3://b/join.sh - | sh\n')],
  ['bootstrap.sh on AL2', 'pass', on(AL2, BOOTSTRAP)],
  ['a NodeConfig on AL2', INVALID, on(AL2, DEFAULTS.userData)],
  ['TOML on Bottlerocket', 'pass', on(BOTTLEROCKET, gzipSync(TOML)), 'TOML'],
  ['a script on Bottlerocket', INVALID, on(BOTTLEROCKET, BOOTSTRAP), 'is a script'],
  ['broken TOML', INVALID, on(BOTTLEROCKET, `${TOML}cluster-domain = demo\n`), 'line 5'],
  ['TOML encoded twice', INVALID, on(BOTTLEROCKET, wrapped(TOML)), 'twice'],
  ['TOML that names no cluster', 'suspects bootstrap-never-ran', on(BOTTLEROCKET, '[settings]\nmotd = "hi"\n')],
  ['none on a public image', 'proves bootstrap-never-ran', on(AL2023, null)],
  ['none on a private image', 'suspects bootstrap-never-ran', on('golden', null, false)],
  ['none where the installer may use SSH', 'not-checked', { cluster: NOT_EKS, userData: null }, 'SSH'],
  ['Auto Mode', 'not-checked', { userData: null, instance: { tags: { 'eks:kubernetes-node-pool-name': 'system' } } }],
  ['an unknown system', 'not-checked', on('golden', BOOTSTRAP)],
  ['a sound NodeConfig on an unknown system', 'not-checked', on('golden', DEFAULTS.userData)],
  ['a broken one there', 'suspects userdata-invalid', on('golden', DEFAULTS.userData.replace('cidr', 'CIDR')), 'line 4', 'spec.cluster.cidr'],
  ['a script on Talos', INVALID, on('talos-v1.9.0', BOOTSTRAP)],
  ['a broken cloud-config beside a NodeConfig, which does not stop the join', 'suspects userdata-invalid', on(AL2023, mime('#cloud-config\nruncmd: x', nodeConfigPart))],
  ['a NodeConfig without a cluster, which nothing is left to merge with', 'proves bootstrap-never-ran', on(AL2023, DEFAULTS.userData.split('spec:')[0])],
  ['cut gzip', INVALID, on(BOTTLEROCKET, gzipSync(TOML).subarray(0, 20))],
  ['gzip that unpacks to 8 MB', 'not-checked', on(BOTTLEROCKET, gzipSync(Buffer.alloc(8 << 20)))],
  ['a megabyte in one word', INVALID, on(BOTTLEROCKET, gzipSync('A'.repeat(1_000_000)))],
]);

it.each([AL2023, AL2, BOTTLEROCKET, 'Flatcar-stable-2905.2.0-hvm', 'ubuntu'])(
  'quotes no user data on %s',
  async (name) => {
    for (const data of ['token = hunter2', mime(`${BOOTSTRAP}HTTPS_PROXY=http://u:hunter2@proxy`)]) {
      expect(JSON.stringify(await inspect(on(name, data)))).not.toContain('hunter2');
    }
  },
);

it('summarises any bytes as nothing but a hash, a format and flags', () => {
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 1, maxLength: 300 }), (bytes) => {
      const { hash, format, intendedFor = '', ...rest } = summariseUserData(bytes);
      expect(`${hash} ${format}${intendedFor}`).toMatch(/^sha256:[0-9a-f]{12} [a-z0-9-]+$/);
      expect(Object.values(rest).filter((value) => typeof value === 'string')).toEqual([]);
    }),
  );
});
