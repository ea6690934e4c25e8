// What kind of machine this is, which decides the next steps that fit it.
import { PROFILES, type Commands, type Installer } from './installers.js';
import type { Facts } from './types.js';

/** `linux` is a distribution with a shell and systemd. Auto Mode's cannot be reached at all. */
const SYSTEMS = ['linux', 'windows', 'bottlerocket', 'talos', 'auto-mode'] as const;
const OWNERS = ['auto-scaling', 'karpenter', 'cluster-api'] as const;
export const OTHER_CLOUDS = ['hetzner', 'openstack'] as const;
export type Os = (typeof SYSTEMS)[number];
export type Owner = (typeof OWNERS)[number];
export type OtherCloud = (typeof OTHER_CLOUDS)[number];
export type Cloud = 'aws' | OtherCloud;

export const CLOUD_NAMES: Record<Cloud, string> = { aws: 'EC2', hetzner: 'Hetzner', openstack: 'OpenStack' };

export interface Setup {
  os: Os;
  /** The installer, and the one that it is built on. */
  installers: Installer[];
  owner?: Owner;
  cloud: Cloud;
  hasNode: boolean;
  /** No machine came of the launch, so there is none to look at. */
  launchFailed?: boolean;
}

/** How logs show what nobody has stated. */
export const SETUP_SIGNS = {
  windows: /EC2Launch|Start-EKSBootstrap|FullyQualifiedErrorId|kubelet\.exe|\bC: ?(?:Program|Windows)/,
  karpenter: /nodeclaim\b|karpenter\.sh\//,
  hetzner: /DataSourceHetzner|hcloud:\/\//,
  openstack: /Datasource DataSourceOpenStack|\.novalocal|\.openstack\.internal|openstack:\/\//,
};
export type SetupSign = keyof typeof SETUP_SIGNS;

export function setupOf(
  installer: Installer | null,
  { known = {} }: Facts,
  seen: (sign: SetupSign) => boolean,
  hasNode: boolean,
): Setup {
  const profile = installer && PROFILES[installer];
  // An instance id without a cloud is that of a machine that EC2 has described.
  const isStated = known.cloud !== undefined || known.instanceId !== undefined;
  const cloud = OTHER_CLOUDS.find((name) => (isStated ? name === known.cloud : seen(name))) ?? 'aws';
  const usualOwner = seen('karpenter') && !known.group ? 'karpenter' : cloud === 'aws' ? 'auto-scaling' : undefined;
  return {
    os: SYSTEMS.find((name) => name === known.os) ?? profile?.os ?? (seen('windows') ? 'windows' : 'linux'),
    installers: [installer, profile?.builtOn].flatMap((name) => name ?? []),
    owner: OWNERS.find((name) => name === known.owner) ?? profile?.owner ?? usualOwner,
    cloud,
    hasNode,
  };
}

const LINUX: Commands = {
  bootstrapLog: '`tail -n 100 /var/log/cloud-init-output.log`',
  kubeletLog: '`journalctl -u kubelet -b -n 100`',
  apiserverLog: '`crictl logs --tail 50 $(crictl ps -a -q --latest --name kube-apiserver)`',
};
const WINDOWS: Partial<Commands> = {
  bootstrapLog: '`Get-Content C:\\ProgramData\\Amazon\\EC2Launch\\log\\agent.log -Tail 100`',
  kubeletLog: '`Get-EventLog -LogName EKS -Source kubelet -Newest 100`',
};
const CONSOLES: Record<Cloud, string> = {
  aws: '`aws ec2 get-console-output --instance-id {instance} --latest --output text --region {region}`',
  hetzner: '`hcloud server request-console {instance}`',
  openstack: '`openstack console log show {instance}`',
};

/** The labels of the cloud controller's pods, as kOps deploys them. */
const CONTROLLERS: Record<Cloud, string> = {
  aws: 'k8s-app=aws-cloud-controller-manager',
  hetzner: 'app.kubernetes.io/name=hcloud-cloud-controller-manager',
  openstack: 'name=openstack-cloud-provider',
};

export const controllerLogOn = (cloud: Cloud): string =>
  `\`kubectl -n kube-system logs -l ${CONTROLLERS[cloud]} --tail 100\``;

/** How to read each log on this machine. */
export function commandsFor({ os, installers: [installer], cloud }: Setup): Commands & { console: string } {
  const own = os === 'windows' ? WINDOWS : installer && PROFILES[installer].commands;
  return { ...LINUX, ...own, console: CONSOLES[cloud] };
}
