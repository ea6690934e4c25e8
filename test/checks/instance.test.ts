import { aNode, judges, NOT_EKS } from './support.js';

const ended = (stateReason, state = 'terminated') => ({ instance: { state, stateReason } });

// prettier-ignore
judges('instance-state', [
  ['a KMS key in the wrong state', 'proves launch-rejected', ended('Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state'), 'KMS key is enabled'],
  ['a bare client error', 'proves launch-rejected', ended('Client.InternalError: Client error on launch', 'shutting-down'), 'KMS'],
  ['a volume quota', 'proves launch-capacity', ended('Client.VolumeLimitExceeded: Volume limit exceeded')],
  ['a Spot interruption', 'pass', ended('Server.SpotInstanceTermination: Spot instance termination')],
  ['a scale-in', 'pass', ended('Client.UserInitiatedShutdown: User initiated shutdown')],
  ['no reason', 'not-checked', ended(null)],
  ['an old reason on a running instance', 'pass', ended('Server.InternalError: Internal error on launch', 'running')],
]);

const status = (parts) => ({
  inspector: { statuses: async ([id]) => [{ id, system: 'ok', instance: 'ok', storage: 'unknown', ...parts }] },
});

judges('status-checks', [
  ['two passing checks', 'pass', status({})],
  ['a failing host', 'proves instance-impaired', status({ system: 'impaired' })],
  ['a failing volume', 'proves instance-impaired', status({ storage: 'impaired' })],
  ['a silent guest', 'suspects instance-impaired', status({ instance: 'impaired' }), 'get-console-output'],
  ['checks that are starting', 'not-checked', status({ instance: 'initializing' }), 'initializing'],
  ['no status', 'not-checked', { inspector: { statuses: async () => [] } }],
]);

const untagged = { subject: { tagged: false } };
const inGroup = { instance: { tags: { 'aws:autoscaling:groupName': "it's; `id`" } } };

// prettier-ignore
judges('cluster-tag', [
  ['a missing tag', 'suspects cluster-tag-missing', untagged, '--resources i-0a1 --tags Key=kubernetes.io/cluster/demo,Value=owned'],
  ['a group with an awkward name', 'suspects cluster-tag-missing', { ...untagged, ...inGroup }, `--tags 'ResourceId=it'\\''s; ?id?,ResourceType=`],
  ['a cluster without a cloud provider', 'pass', { ...untagged, cluster: { ...NOT_EKS, expectProviderId: false } }],
  ['an initialised Node', 'pass', { subject: { tagged: false, node: aNode() } }],
]);

const imds = (options) => ({
  instance: { imds: options && { enabled: true, tokensRequired: true, hopLimit: 2, ...options } },
});

judges('imds', [
  ['metadata turned off', 'proves imds-unreachable', imds({ enabled: false }), '--http-endpoint enabled'],
  ['the same outside EKS', 'suspects imds-unreachable', { ...imds({ enabled: false }), cluster: NOT_EKS }],
  ['a hop limit of one', 'pass', imds({ hopLimit: 1 }), 'hop limit'],
  ['unknown options', 'not-checked', imds(null)],
]);

const image = (name, version = '1.33') => ({ account: { images: { 'ami-0sim': { name } }, eks: { version } } });
const SKEW = 'suspects version-skew';

// prettier-ignore
judges('image-version', [
  ['a newer kubelet', SKEW, image('amazon-eks-node-al2023-x86_64-standard-1.34-v20251001'), "'Name=name,Values=amazon-eks-node-al2023-x86_64-standard-1.33*'"],
  ['a kubelet three behind', 'pass', image('bottlerocket-aws-k8s-1.30-x86_64-v1.19.2-29cc92cc')],
  ['a kubelet four behind', SKEW, image('ubuntu-eks/k8s_1.29/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-20240301')],
  ['a kubelet three behind an old cluster', SKEW, image('amazon-eks-node-1.24-v20230217', '1.27')],
  ['Windows', SKEW, image('Windows_Server-2022-English-Core-EKS_Optimized-1.28-2024.01.09')],
  ['a self-managed cluster', SKEW, { ...image('capa-ami-ubuntu-24.04-v1.32.0-1746714392'), cluster: NOT_EKS, version: 'v1.31.4+k0s' }],
  ['a control-plane upgrade', 'pass', { ...image('capa-ami-ubuntu-24.04-v1.34.0-1'), cluster: NOT_EKS, subject: { controlPlane: true } }],
  ['a version that is not Kubernetes', 'not-checked', image('bottlerocket-aws-ecs-2-x86_64-v1.19.2')],
  ['a deregistered image', 'not-checked', { instance: { imageId: 'ami-0gone' } }],
]);

// prettier-ignore
judges('vpc-dns', [
  ['resolution turned off', 'proves dns-failure', { account: { dns: { resolution: false } } }, '--vpc-id vpc-0sim --enable-dns-support Value=true'],
  ['the same outside EKS', 'suspects dns-failure', { account: { dns: { resolution: false } }, cluster: NOT_EKS }],
  ['the same with servers of its own', 'not-checked', { account: { dns: { resolution: false }, dhcp: { servers: ['10.9.0.2'] } } }],
  ['host names turned off', 'suspects dns-failure', { account: { dns: { hostnames: false } } }, '--enable-dns-hostnames'],
  ['host names turned off outside EKS', 'pass', { account: { dns: { hostnames: false } }, cluster: NOT_EKS }],
]);

const corporate = { dhcp: { domain: 'corp.example ec2.internal' } };
const ubuntu = { account: { ...corporate, images: { 'ami-0sim': { name: 'ubuntu-noble' } } } };

judges('dhcp-domain', [
  ['a domain of its own', 'suspects node-name-mismatch', ubuntu, 'corp.example'],
  ['an image that asks EC2 for its name', 'pass', { account: corporate }],
  ['a kubelet that is given its name', 'pass', { ...ubuntu, userData: '#!/bin/sh\nkubelet --hostname-override=x' }],
  ['no cloud provider', 'pass', { ...ubuntu, cluster: { ...NOT_EKS, expectProviderId: false } }],
]);

const full = { account: { subnets: { 'subnet-0sim': { freeAddresses: 0 } } } };
const waiting = (name) => ({ subject: { node: aNode() }, pods: [{ name, phase: 'Running', ready: false }] });

judges('subnet-addresses', [
  ['a full subnet and a waiting VPC CNI', 'suspects ip-exhausted', { ...full, ...waiting('aws-node-x1') }],
  ['a full subnet and another CNI', 'pass', { ...full, ...waiting('calico-node-x1') }],
  ['a full subnet and no Node', 'pass', full],
  ['room and a waiting VPC CNI', 'pass', waiting('aws-node-x1')],
]);
