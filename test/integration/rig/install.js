// Installs the rig's programs if they are missing. Run as a script, it prints the folder that holds them.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGES = [
  'python=3.12',
  'moto=5.1.22',
  // moto imports it for every EventBridge delivery, without depending on it.
  'jsonpath-ng',
  'kubernetes-server=1.34.3',
  'etcd=3.4.16',
  'cfn-lint=1.47.1',
  'shellcheck=0.11.0',
  'opentofu=1.11.5',
  'terraform-provider-aws=6.46.0',
];
const PROGRAMS = ['python', 'moto_server', 'kube-apiserver', 'etcd', 'openssl', 'cfn-lint', 'shellcheck', 'tofu'];

/** A folder that micromamba made lists its packages as NAME-VERSION-BUILD.json. Of any other, only bin/ can be seen. */
function missingFrom(prefix) {
  const programs = PROGRAMS.filter((program) => !existsSync(join(prefix, 'bin', program)));
  if (!existsSync(join(prefix, 'conda-meta'))) return programs;
  const installed = readdirSync(join(prefix, 'conda-meta'));
  const has = (spec) => installed.some((file) => new RegExp(`^${spec.replace('=', '-')}[-.]`).test(file));
  return [...programs, ...PACKAGES.filter((spec) => !has(spec))];
}

/** Returns the rig's bin folder. */
export function installRig() {
  const prefix = resolve(process.env.JOINWATCH_RIG || join(homedir(), '.cache', 'joinwatch', 'rig'));
  const bin = join(prefix, 'bin');
  const missing = () => missingFrom(prefix);
  if (missing().length === 0) return bin;

  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  const args = [verb, '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', ...PACKAGES];
  console.error(`Installing the integration rig into ${prefix} (about 2.7 GB, once).`);
  // Standard output is kept for the folder's name.
  const { error, status } = spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] });
  if (error?.code === 'ENOENT') {
    throw new Error(
      `The integration rig needs ${missing().join(', ')}, and micromamba, which installs them, is not on PATH. ` +
        'Install micromamba (https://mamba.readthedocs.io), or set JOINWATCH_RIG to a folder whose bin/ has them.',
    );
  }
  if (status !== 0 || missing().length > 0) throw new Error(`This failed: micromamba ${args.join(' ')}`);
  return bin;
}

/** As jest's global setup. */
export default installRig;

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  try {
    console.log(installRig());
  } catch (error) {
    console.error(error.message);
    process.exitCode = 2;
  }
}
