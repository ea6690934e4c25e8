import { stringify } from 'yaml';
import { rbacManifest, type RbacSubject } from '../../lambda/adapters/kubernetes/rbac.js';
import { MODES } from '../../lambda/core/config/config.js';
import { NETWORK_NAMESPACES } from '../../lambda/core/model/kubernetes.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { printable } from '../../lambda/core/util/printable.js';
import { print, printJson } from '../terminal.js';

interface Options {
  group?: string;
  user?: string;
  serviceAccount?: string;
  networkNamespace?: string;
  mode?: string;
  systemPodsOnly?: boolean;
  json?: boolean;
}

const SERVICE_ACCOUNT = /^([a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)[/:]([a-z0-9](?:[-.a-z0-9]{0,251}[a-z0-9])?)$/;

export function run(options: Options): number {
  const { networkNamespace, systemPodsOnly } = options;
  const mode = MODES.find((each) => each === (options.mode ?? 'notify'));
  if (!mode) throw new InputError(`--mode takes one of ${MODES.join(', ')}`);
  if (networkNamespace !== undefined && !NETWORK_NAMESPACES.includes(networkNamespace)) {
    throw new InputError(`--network-namespace takes ${NETWORK_NAMESPACES.join(' or ')}; kube-system is always granted`);
  }
  const items = rbacManifest({ subject: subjectOf(options), mode, systemPodsOnly, networkNamespace });
  if (options.json) printJson({ apiVersion: 'v1', kind: 'List', items });
  // kubectl reads YAML 1.1, in which a bare `on` or `no` is not a string.
  else print(items.map((item) => stringify(item, { version: '1.1' })).join('---\n'));
  return 0;
}

function subjectOf({ group, user, serviceAccount }: Options): RbacSubject | undefined {
  if ([group, user, serviceAccount].filter((choice) => choice !== undefined).length > 1) {
    throw new InputError('give only one of --group, --user and --service-account');
  }
  if (group !== undefined) return { kind: 'Group', name: checkedName('--group', group) };
  if (user !== undefined) return { kind: 'User', name: checkedName('--user', user) };
  if (serviceAccount === undefined) return undefined;
  const [, namespace, name] = SERVICE_ACCOUNT.exec(serviceAccount) ?? [];
  if (namespace === undefined || name === undefined) {
    throw new InputError('--service-account takes NAMESPACE/NAME in lower case, such as kube-system/joinwatch');
  }
  return { kind: 'ServiceAccount', name, namespace };
}

function checkedName(flag: string, name: string): string {
  if (name.trim() === '' || printable(name) !== name || /[\n\t]/.test(name)) {
    throw new InputError(`${flag} takes a name: not empty, and without control characters`);
  }
  return name;
}
