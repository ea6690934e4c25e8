// User data against the system that has to read it.
import { aws, fail, notChecked, pass, type Check, type LiveContext, type Verdict } from './check.js';
import type { Image } from '../../model/inspector.js';
import { optional } from './lookups.js';
import { isAutoMode, needsAwsIdentity, systemOf, type System } from './platform.js';
import type { UserDataFormat, UserDataSummary } from './user-data-summary.js';

/** Before this release, Ignition stops the boot on MIME. The first stable one after it is 3760. */
const FLATCAR_FIRST_WITH_MIME = 3637;

const FORMAT_NAMES: Record<UserDataFormat, string> = {
  none: 'empty',
  mime: 'a MIME multipart message',
  script: 'a script',
  'cloud-config': 'a cloud-init document',
  json: 'JSON',
  windows: 'a Windows script',
  base64: 'base64-encoded twice',
  other: 'text',
};

interface Fault {
  cause: 'userdata-invalid' | 'bootstrap-never-ran';
  /** On the image as published; a private copy of that name may have been changed. */
  certain: boolean;
  detail: string;
  fix: string;
}

type Rule = (data: UserDataSummary, image: Image) => Fault | undefined;

const invalid = (certain: boolean, detail: string, fix: string): Fault => ({
  cause: 'userdata-invalid',
  certain,
  detail,
  fix,
});
const idle = (certain: boolean, detail: string, fix: string): Fault => ({
  cause: 'bootstrap-never-ran',
  certain,
  detail,
  fix,
});

const RULES: Record<System, Rule> = {
  flatcar({ format }, { name }) {
    const release = Number(/-(\d{3,4})\.\d+\.\d+/.exec(name)?.[1]);
    if (format !== 'mime' || !(release < FLATCAR_FIRST_WITH_MIME)) return undefined;
    const detail = 'is MIME multipart, which Ignition in this Flatcar release cannot parse';
    return invalid(true, detail, 'Use Flatcar 3760 or later, or give it a single script');
  },
  bottlerocket({ format, tomlFaultLine, bottlerocketCluster }) {
    const fix = 'Give it TOML with cluster-name, api-server and cluster-certificate under [settings.kubernetes]';
    if (tomlFaultLine === null) {
      return bottlerocketCluster ? undefined : idle(false, 'does not set settings.kubernetes.api-server', fix);
    }
    const what = format === 'other' ? `has a syntax error on line ${tomlFaultLine}` : `is ${FORMAT_NAMES[format]}`;
    return invalid(true, `${what}, and Bottlerocket reads only TOML`, fix);
  },
  'eks-al2023'({ nodeadm, bootstrapScript, runsCode, downloads }) {
    const fix = 'Give it a NodeConfig (node.eks.aws/v1alpha1) with the name, endpoint, CA and CIDR of the cluster';
    if (nodeadm) return undefined;
    if (bootstrapScript) return invalid(true, 'runs /etc/eks/bootstrap.sh, which AL2023 replaced with nodeadm', fix);
    return downloads ? undefined : idle(!runsCode, 'holds no NodeConfig', fix);
  },
  'eks-al2'({ nodeadm, bootstrapScript, runsCode, downloads }) {
    const fix = 'Run /etc/eks/bootstrap.sh in it, or use an AL2023 image';
    if (bootstrapScript || downloads) return undefined;
    if (nodeadm) return invalid(!runsCode, 'is for nodeadm, which Amazon Linux 2 does not have', fix);
    return idle(!runsCode, 'does not run /etc/eks/bootstrap.sh', fix);
  },
  other: () => undefined,
};

function showUserData(context: LiveContext): string {
  const decoded = aws(context, ' | base64 -d | gzip -dcf');
  return decoded`ec2 describe-instance-attribute --instance-id ${context.instance.id} --attribute userData --query UserData.Value --output text`;
}

function withNone(context: LiveContext, image: Image | undefined): Verdict {
  const detail = 'The instance has no user data';
  if (!needsAwsIdentity(context) && !('aws:autoscaling:groupName' in context.instance.tags)) {
    return notChecked(`${detail}; its installer may work over SSH.`);
  }
  const proves = needsAwsIdentity(context) && image?.public === true;
  const { 'aws:ec2launchtemplate:id': template, 'aws:ec2launchtemplate:version': version } = context.instance.tags;
  const look =
    template && version
      ? aws(context)`ec2 describe-launch-template-versions --launch-template-id ${template} --versions ${version}`
      : showUserData(context);
  const rest = proves ? ', so nothing tells it which cluster to join.' : '. Its image might start a join unaided.';
  return fail(
    'bootstrap-never-ran',
    proves,
    detail + rest,
    `Launch it with user data that starts the join. See what it had: ${look}`,
  );
}

export const userData: Check = {
  id: 'user-data',
  title: 'User data against the operating system',
  byHand: showUserData,
  async judge(context) {
    const { lookups, instance } = context;
    if (isAutoMode(context))
      return notChecked(
        'EKS Auto Mode writes the user data itself.',
        'Read what it says of the launch: `kubectl describe nodeclaims`',
      );
    const data = await lookups.userData(instance);
    if (data.format === 'none')
      return withNone(context, (await optional(lookups.image(instance.imageId))) ?? undefined);
    if (data.partial) return notChecked('The user data is compressed, and cannot be unpacked in full.');
    const image = await lookups.image(instance.imageId);
    const is = `The user data is ${data.format === 'other' && data.tomlFaultLine === null ? 'TOML' : FORMAT_NAMES[data.format]}`;
    if (image === null) return notChecked(`${is}, but ${instance.imageId} is deregistered or no longer shared.`);
    const system = systemOf(image);
    if (system === 'other') return notChecked(`${is}; what ${image.name} expects is unknown.`);
    const fault = RULES[system](data, image);
    if (fault === undefined) return pass(`${is}, with no known conflict with ${image.name}.`);
    const advice = `${fault.fix}. Read it, secrets and all: ${showUserData(context)}`;
    return fail(fault.cause, fault.certain && image.public, `The user data ${fault.detail} (${image.name}).`, advice);
  },
};
