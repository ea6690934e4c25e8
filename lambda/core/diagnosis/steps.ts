// What a next step is, and the steps that several causes share.
import type { Installer } from './installers.js';
import { controllerLogOn, OTHER_CLOUDS, type Cloud, type Os, type Owner } from './setup.js';

/** A step is given only if all of its conditions hold. A list is met by any one of its members. */
export interface Step {
  say: string;
  os?: readonly Os[];
  /** The installer, or one that it is built on. */
  installer?: readonly Installer[];
  owner?: readonly Owner[];
  cloud?: readonly Cloud[];
  not?: readonly (Os | Installer | Owner | Cloud)[];
  /** The cause's evidence matches this, so the step is the likely fix. */
  when?: RegExp;
  /** The cause's evidence does not match this. */
  unless?: RegExp;
  /** A guess, left out if an earlier step's `when` matched. */
  otherwise?: true;
}

export const LOOPBACK = /127\.0\.0\.1|localhost/;

export const CONSOLE: Step = { say: 'Read the console: {console}' };
export const BOOTSTRAP_LOG: Step = { not: ['auto-mode'], say: 'Read the bootstrap’s log: {bootstrapLog}' };
export const KUBELET_LOG: Step = {
  not: ['auto-mode'],
  say: 'Read the kubelet’s log, and look for the first error after each start: {kubeletLog}',
};
export const APISERVER_LOG: Step = {
  not: ['eks', 'windows'],
  say: 'On a control-plane machine, see why the API server is not up: {apiserverLog}',
};
export const USER_DATA: Step = {
  cloud: ['aws'],
  not: ['auto-mode'],
  say: 'Read the user data: `aws ec2 describe-instance-attribute --instance-id {instance} --attribute userData --query UserData.Value --output text --region {region} | base64 -d`',
};
export const TRY_IT: Step = {
  os: ['linux'],
  say: 'Try it on the machine, and read the response body: `curl -sSL -m 20 -r 0-999 -D - {url}`',
};
export const FIND_URL: Step = {
  not: ['auto-mode'],
  unless: /:\/\//,
  say: 'Find which URL it was in the bootstrap’s log: {bootstrapLog}',
};
export const TRY_API: Step = { os: ['linux'], say: 'Try it on the machine: `curl -k -m 5 https://{endpoint}/readyz`' };
export const KOPS_MIRROR: Step = {
  installer: ['kops'],
  say: 'Serve the files from your own bucket: set spec.assets.fileRepository, then `kops get assets --copy --name {cluster}`',
};
export const NODE_PODS: Step = {
  say: 'Find the DaemonSet’s pod on this Node, and read its log: `kubectl get pods --all-namespaces -o wide --field-selector spec.nodeName={node}`',
};
const NODE_CLAIM =
  'Read the conditions and events of its NodeClaim, which `kubectl get nodeclaims -o wide` names: `kubectl describe nodeclaim {nodeClaim}`';

export const LAUNCHES: Step[] = [
  {
    owner: ['auto-scaling'],
    say: 'Read the failed launches: `aws autoscaling describe-scaling-activities --auto-scaling-group-name {group} --max-items 5 --region {region}`',
  },
  { owner: ['karpenter'], say: 'Read the pool’s requirements and conditions: `kubectl describe nodepool {nodePool}`' },
  // Karpenter deletes a claim that it cannot launch, and only the Events stay.
  {
    owner: ['karpenter'],
    say: 'Read the failed launches: `kubectl get events -n default --field-selector involvedObject.kind=NodeClaim,type=Warning`',
  },
  {
    owner: ['cluster-api'],
    say: 'See which Machine failed, and why: `clusterctl describe cluster {cluster} --show-conditions all`',
  },
  { cloud: ['hetzner'], say: 'See how far the server got: `hcloud server describe {instance}`' },
  { cloud: ['openstack'], say: 'See which step of the build failed: `openstack server event list {instance}`' },
  {
    cloud: ['openstack'],
    installer: ['kops'],
    say: 'Once that is mended, have kOps replace the servers in ERROR: preview `kops update cluster --name {cluster}`, then apply it with --yes.',
  },
];

export const CONTROLLER_LOG: Step[] = [
  {
    installer: ['eks'],
    say: 'Read the cloud controller’s log, if controllerManager logging is on: `aws logs tail /aws/eks/{cluster}/cluster --log-stream-name-prefix cloud-controller-manager --since 1h --region {region}`',
  },
  ...(['aws', ...OTHER_CLOUDS] as const).map((cloud): Step => ({
    cloud: [cloud],
    not: ['eks'],
    say: `Read the cloud controller’s log: ${controllerLogOn(cloud)}`,
  })),
];

/** What the machine is made from, and where to change that. These follow every cause's own steps. */
export const OWNER: Step[] = [
  {
    owner: ['karpenter'],
    not: ['auto-mode'],
    say: 'The pool’s last machine that joined ran {lastImage}. To go back to it, set spec.amiSelectorTerms to [{ id: {lastImage} }] and spec.amiFamily to its family. Karpenter then replaces the Nodes that run another AMI: `kubectl edit ec2nodeclass {nodeClass}`',
  },
  {
    owner: ['karpenter'],
    not: ['auto-mode'],
    say: 'Its AMI, user data, role, subnets and security groups come from the NodeClass: `kubectl describe ec2nodeclass {nodeClass}`',
  },
  {
    os: ['auto-mode'],
    say: 'Its role, subnets, security groups and storage come from the NodeClass, and AWS manages the rest: `kubectl describe nodeclass {nodeClass}`',
  },
  {
    owner: ['cluster-api'],
    say: 'Read its Machine’s conditions, in the management cluster: `kubectl describe machine -n {machineNamespace} {machine}`',
  },
];

/** On Auto Mode nobody but AWS may change these, so a step that names one is left out unless it is written for it. */
export const MANAGED_BY_AWS =
  /user data|\bAMI\b|\b(?:the|an|this|newer|current|supported) image\b(?!s)|launch template|instance profile|key pair|\bscript\b|HttpTokens|hop limit|config\.toml|kubelet’s (?:configuration|kubeconfig)|kubeReserved|systemd driver|kube-proxy|WARM_IP_TARGET/i;

/** On another cloud, a step that names one of these is left out. */
export const ONLY_ON_AWS =
  /\baws\b|\b(?:AWS|EC2|EKS|AMI|ECR|ENA|IAM|STS|VPC|Spot|CloudTrail|NAT gateway|network ACL|launch template|instance profile)s?\b|Amazon|(?:the|node|launching) role\b|ec2:|cluster tag|ENABLE_PREFIX_DELEGATION|ipamd|ec2nodeclass/;

/** Nobody can log in to an Auto Mode instance, so these are the only ways to look further. */
export const AUTO_MODE = [CONSOLE, NODE_CLAIM];
export const NODE_DIAGNOSTIC =
  'To fetch the Node’s logs, create a NodeDiagnostic named {node}, with a presigned S3 URL in spec.logCapture.destination.';
