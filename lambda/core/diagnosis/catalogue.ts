import { acceleratorNotReady } from './causes/accelerator-not-ready.js';
import { apiUnreachable } from './causes/api-unreachable.js';
import { apiserverConfigInvalid } from './causes/apiserver-config-invalid.js';
import { apiserverDown } from './causes/apiserver-down.js';
import { artifactChecksumMismatch } from './causes/artifact-checksum-mismatch.js';
import { artifactForbidden } from './causes/artifact-forbidden.js';
import { artifactGeoBlocked } from './causes/artifact-geo-blocked.js';
import { artifactNotFound } from './causes/artifact-not-found.js';
import { artifactUnreachable } from './causes/artifact-unreachable.js';
import { awsApiThrottled } from './causes/aws-api-throttled.js';
import { awsApiUnreachable } from './causes/aws-api-unreachable.js';
import { bootFailure } from './causes/boot-failure.js';
import { bootstrapConfigMismatch } from './causes/bootstrap-config-mismatch.js';
import { bootstrapNeverRan } from './causes/bootstrap-never-ran.js';
import { bootstrapScriptFailed } from './causes/bootstrap-script-failed.js';
import { certificateExpired } from './causes/certificate-expired.js';
import { cgroupMismatch } from './causes/cgroup-mismatch.js';
import { clockSkew } from './causes/clock-skew.js';
import { clusterTagMissing } from './causes/cluster-tag-missing.js';
import { cniNotReady } from './causes/cni-not-ready.js';
import { csrNotApproved } from './causes/csr-not-approved.js';
import { diskFull } from './causes/disk-full.js';
import { dnsFailure } from './causes/dns-failure.js';
import { etcdUnhealthy } from './causes/etcd-unhealthy.js';
import { hostPreflightFailed } from './causes/host-preflight-failed.js';
import { iamPermissionDenied } from './causes/iam-permission-denied.js';
import { imagePullFailed } from './causes/image-pull-failed.js';
import { imdsUnreachable } from './causes/imds-unreachable.js';
import { instanceCredentialsMissing } from './causes/instance-credentials-missing.js';
import { instanceImpaired } from './causes/instance-impaired.js';
import { ipExhausted } from './causes/ip-exhausted.js';
import { joinTokenInvalid } from './causes/join-token-invalid.js';
import { kubeletConfigInvalid } from './causes/kubelet-config-invalid.js';
import { launchCapacity } from './causes/launch-capacity.js';
import { launchRejected } from './causes/launch-rejected.js';
import { networkDown } from './causes/network-down.js';
import { nodeDeletedByCcm } from './causes/node-deleted-by-ccm.js';
import { nodeForbidden } from './causes/node-forbidden.js';
import { nodeNameMismatch } from './causes/node-name-mismatch.js';
import { nodeNameTaken } from './causes/node-name-taken.js';
import { nodeUnauthorized } from './causes/node-unauthorized.js';
import { nodeUninitialized } from './causes/node-uninitialized.js';
import { outOfMemory } from './causes/out-of-memory.js';
import { packageInstallFailed } from './causes/package-install-failed.js';
import { proxyMisconfigured } from './causes/proxy-misconfigured.js';
import { runtimeUnavailable } from './causes/runtime-unavailable.js';
import { staleNode } from './causes/stale-node.js';
import { startupTaintStuck } from './causes/startup-taint-stuck.js';
import { tlsUntrusted } from './causes/tls-untrusted.js';
import { userdataInvalid } from './causes/userdata-invalid.js';
import { versionSkew } from './causes/version-skew.js';
import { anchorIfReplaceable, type Cause, type CauseDefinition } from './definition.js';
import type { DiagnoseOptions } from './types.js';

export type { Cause };

/** Between two causes with equally strong evidence, the earlier one here wins. */
export const DEFINITIONS: readonly CauseDefinition[] = [
  // First, because EC2 Fleet reports capacity it could not fulfil beside the request's real fault.
  launchRejected,
  launchCapacity,
  instanceImpaired,
  diskFull,
  outOfMemory,
  bootFailure,
  networkDown,
  imdsUnreachable,
  clockSkew,
  userdataInvalid,
  bootstrapConfigMismatch,
  bootstrapScriptFailed,
  bootstrapNeverRan,
  proxyMisconfigured,
  dnsFailure,
  instanceCredentialsMissing,
  iamPermissionDenied,
  awsApiThrottled,
  awsApiUnreachable,
  artifactGeoBlocked,
  artifactForbidden,
  artifactNotFound,
  artifactUnreachable,
  artifactChecksumMismatch,
  packageInstallFailed,
  imagePullFailed,
  versionSkew,
  cgroupMismatch,
  hostPreflightFailed,
  runtimeUnavailable,
  kubeletConfigInvalid,
  certificateExpired,
  tlsUntrusted,
  apiserverConfigInvalid,
  etcdUnhealthy,
  apiserverDown,
  apiUnreachable,
  clusterTagMissing,
  nodeNameTaken,
  nodeNameMismatch,
  joinTokenInvalid,
  nodeUnauthorized,
  csrNotApproved,
  nodeForbidden,
  nodeDeletedByCcm,
  ipExhausted,
  nodeUninitialized,
  cniNotReady,
  startupTaintStuck,
  acceleratorNotReady,
  staleNode,
].map(anchorIfReplaceable);

export const CAUSES: readonly Cause[] = [
  ...DEFINITIONS.map(({ id, stage, title, meaning, replace }) => ({ id, stage, title, meaning, replace })),
  { id: 'unknown', stage: null, title: 'Cause unknown', meaning: 'The evidence shows only symptoms.', replace: 'no' },
  {
    id: 'none',
    stage: null,
    title: 'No fault found',
    meaning: 'The evidence shows success, and no failure after it.',
    replace: 'no',
  },
];

export function findCause(id: string): Cause | undefined {
  return CAUSES.find((cause) => cause.id === id);
}

export function findDefinition(id: string): CauseDefinition | undefined {
  return DEFINITIONS.find((definition) => definition.id === id);
}

/** A user's rule without a runbook of its own gets the one for failed scripts. */
export function runbookFor(id: string, { rules, runbookBaseUrl }: DiagnoseOptions = {}): string {
  const rule = rules?.find((candidate) => candidate.id === id);
  if (rule) return rule.runbook ?? runbookFor('bootstrap-script-failed', { runbookBaseUrl });
  return runbookBaseUrl ? `${runbookBaseUrl.replace(/\/+$/, '')}/${id}.md` : `joinwatch explain ${id}`;
}
