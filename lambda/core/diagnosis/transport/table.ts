// What a failure means, given who was asked. Wording that no signature knows still lands here.
import { HINT, PROOF, SIGN, type Conditions, type Weight } from '../definition.js';
import type { FailureKind } from './failures.js';
import type { Target } from './targets.js';

export type Cell = Conditions & { cause: string; weight: Weight };
type Row = Partial<Record<FailureKind, Cell>>;

function row(cause: string, weight: Weight, kinds: FailureKind[], conditions: Conditions = {}): Row {
  return Object.fromEntries(kinds.map((kind) => [kind, { ...conditions, cause, weight }]));
}

const DNS = row('dns-failure', PROOF, ['dns']);
const NO_ANSWER: FailureKind[] = ['refused', 'timeout', 'reset', 'deadline'];
const ANY_PULL: FailureKind[] = [
  ...NO_ANSWER,
  'tls',
  'throttled',
  'unauthorized',
  'forbidden',
  'missing',
  'server-error',
  'pull',
];

/** Only the body of a 403 tells a geo-block, a missing file and a blocked address apart. */
const BARE_STATUS: Conditions = { shallow: true };

const CLUSTER: Row = {
  ...DNS,
  ...row('tls-untrusted', PROOF, ['tls']),
  ...row('node-unauthorized', PROOF, ['unauthorized']),
  ...row('apiserver-down', PROOF, ['refused']),
  ...row('apiserver-down', SIGN, ['reset', 'server-error']),
  ...row('api-unreachable', PROOF, ['timeout']),
  ...row('api-unreachable', SIGN, ['deadline']),
};

function download(weight: Weight): Row {
  return {
    ...DNS,
    ...row('tls-untrusted', SIGN, ['tls']),
    ...row('artifact-forbidden', weight, ['unauthorized']),
    ...row('artifact-forbidden', weight, ['forbidden'], BARE_STATUS),
    ...row('artifact-not-found', weight, ['missing']),
    ...row('artifact-unreachable', weight, [...NO_ANSWER, 'throttled', 'server-error']),
    ...row('artifact-unreachable', HINT, ['unspecified'], {
      with: /error downloading|Failed to (?:download|curl)|Download failed/i,
    }),
  };
}

export const TABLE: Record<Target, Row> = {
  bystander: {},
  'instance-role': {
    ...row('imds-unreachable', PROOF, NO_ANSWER),
    ...row('instance-credentials-missing', SIGN, ['missing']),
  },
  imds: {
    ...row('imds-unreachable', PROOF, NO_ANSWER),
    ...row('imds-unreachable', SIGN, ['unauthorized', 'forbidden', 'server-error']),
    ...row('imds-unreachable', HINT, ['unspecified'], { unless: ['metadata-read', 'kubelet-running'] }),
  },
  runtime: row('runtime-unavailable', SIGN, NO_ANSWER, { wrapper: true }),
  'system-registry': {
    ...DNS,
    ...row('image-pull-failed', PROOF, ANY_PULL),
    ...row('image-pull-failed', PROOF, ['pull'], { shallow: true }),
    ...row('image-pull-failed', PROOF, ['forbidden'], BARE_STATUS),
  },
  registry: {
    ...DNS,
    ...row('image-pull-failed', SIGN, ANY_PULL),
    ...row('image-pull-failed', SIGN, ['forbidden'], BARE_STATUS),
  },
  'kubernetes-api': CLUSTER,
  'local-api': {
    ...CLUSTER,
    ...row('apiserver-down', PROOF, ['refused'], { shallow: true }),
    ...row('apiserver-down', SIGN, ['timeout', 'deadline']),
  },
  'join-endpoint': {
    ...CLUSTER,
    ...row('join-token-invalid', SIGN, ['unauthorized']),
    ...row('node-unauthorized', SIGN, ['forbidden']),
  },
  // The agent's balancer hangs up when it can reach no server.
  'local-balancer': {
    ...CLUSTER,
    ...row('api-unreachable', SIGN, NO_ANSWER, { wrapper: true }),
    ...row('join-token-invalid', PROOF, ['unauthorized']),
    ...row('node-name-taken', SIGN, ['forbidden'], { with: /kubelet\.crt/ }),
  },
  // Only pods use the service address, and the first of them is the network plugin.
  'service-address': row('cni-not-ready', SIGN, NO_ANSWER, { settles: true }),
  etcd: {
    ...DNS,
    ...row('tls-untrusted', SIGN, ['tls']),
    ...row('etcd-unhealthy', SIGN, [...NO_ANSWER, 'server-error']),
  },
  artifact: download(PROOF),
  // With no address in sight, a download is only the likeliest thing.
  'http-client': download(SIGN),
  'aws-api': {
    ...DNS,
    ...row('tls-untrusted', SIGN, ['tls']),
    ...row('aws-api-throttled', PROOF, ['throttled']),
    ...row('instance-credentials-missing', SIGN, ['unauthorized']),
    ...row('iam-permission-denied', SIGN, ['forbidden']),
    ...row('aws-api-unreachable', PROOF, ['timeout']),
    ...row('aws-api-unreachable', SIGN, ['refused', 'reset', 'deadline']),
    ...row('aws-api-unreachable', HINT, ['unspecified'], { with: /request send failed|StatusCode: 0\b/ }),
  },
  unnamed: {
    ...row('dns-failure', SIGN, ['dns'], { unless: ['registered'] }),
    ...row('tls-untrusted', SIGN, ['tls'], { unless: ['registered'], wrapper: true }),
    ...row('api-unreachable', HINT, ['timeout'], { unless: ['registered'], with: /dial tcp \S+:443/ }),
    ...row('apiserver-down', HINT, ['refused'], { unless: ['registered'], with: /dial tcp \S+:443/ }),
    ...row('node-unauthorized', SIGN, ['unauthorized'], {
      unless: ['registered'],
      wrapper: true,
      with: /(?:^|: |err=")Unauthorized\b/,
    }),
  },
};

const BY_KUBELET: Conditions = {
  unless: ['registered'],
  with: /^(?:kubelet|hyperkube)\S*: .*dial tcp (?!127\.|\[::1)/,
};
const BEFORE_KUBELET: Conditions = {
  unless: ['registered', 'registering', 'kubelet-running', 'bootstrapped', 'node-existed'],
  with: /https?:\/\/(?!localhost)[a-z][\w-]*\.[a-z]|\bhost='[a-z]|Connection to [a-z][\w-]*\.[a-z]/i,
};

/** For a failure whose target nothing names: the kubelet talks to the API, and what runs before it fetches files. */
export const GUESSES: readonly Row[] = [
  { ...row('api-unreachable', HINT, ['timeout'], BY_KUBELET), ...row('apiserver-down', HINT, ['refused'], BY_KUBELET) },
  {
    ...row('artifact-unreachable', HINT, [...NO_ANSWER, 'throttled', 'server-error'], BEFORE_KUBELET),
    ...row('artifact-forbidden', HINT, ['forbidden'], BEFORE_KUBELET),
    ...row('artifact-not-found', HINT, ['missing'], BEFORE_KUBELET),
  },
];
