// User data against the operating system that has to read it.
import type { Image } from '../../model/inspector.js';
import { fail, notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { optional } from './lookups.js';
import { isAutoMode, needsAwsIdentity, systemOf, type System } from './platform.js';
import type { UserDataSummary } from './user-data-summary.js';

/** Before this release, Ignition stops the boot on MIME. The first stable one after it is 3760. */
const FLATCAR_FIRST_WITH_MIME = 3637;
const [INVALID, NO_BOOTSTRAP] = ['userdata-invalid', 'bootstrap-never-ran'];

const FORMAT_NAMES: Record<UserDataSummary['format'], string> = {
  none: 'empty',
  mime: 'a MIME multipart message',
  script: 'a script',
  'cloud-config': 'a cloud-init document',
  json: 'JSON',
  windows: 'a Windows script',
  base64: 'base64-encoded twice',
  other: 'text',
};

/** Each gives the fault on the image as it was published, with a detail that continues "The user data". */
const RULES: Record<System, (data: UserDataSummary, image: Image) => Verdict | undefined> = {
  flatcar({ format }, { name }) {
    const release = Number(/-(\d{3,4})\.\d+\.\d+/.exec(name)?.[1]);
    if (format !== 'mime' || !(release < FLATCAR_FIRST_WITH_MIME)) return undefined;
    const detail = 'is MIME multipart, which Ignition in this Flatcar release cannot parse';
    return fail(INVALID, true, detail, 'Use Flatcar 3760 or later, or give it a single script');
  },
  bottlerocket({ format, tomlFaultLine, bottlerocketCluster }) {
    const fix = 'Give it TOML with cluster-name, api-server and cluster-certificate under [settings.kubernetes]';
    const what = format === 'other' ? `has a syntax error on line ${tomlFaultLine}` : `is ${FORMAT_NAMES[format]}`;
    if (tomlFaultLine !== null) return fail(INVALID, true, `${what}, and Bottlerocket reads only TOML`, fix);
    return bottlerocketCluster
      ? undefined
      : fail(NO_BOOTSTRAP, false, 'does not set settings.kubernetes.api-server', fix);
  },
  'eks-al2023'({ nodeadm, bootstrapScript, runsCode, downloads }) {
    const fix = 'Give it a NodeConfig (node.eks.aws/v1alpha1) with the name, endpoint, CA and CIDR of the cluster';
    if (nodeadm) return undefined;
    if (bootstrapScript)
      return fail(INVALID, true, 'runs /etc/eks/bootstrap.sh, which AL2023 replaced with nodeadm', fix);
    return downloads ? undefined : fail(NO_BOOTSTRAP, !runsCode, 'holds no NodeConfig', fix);
  },
  'eks-al2'({ nodeadm, bootstrapScript, runsCode, downloads }) {
    const fix = 'Run /etc/eks/bootstrap.sh in it, or use an AL2023 image';
    if (bootstrapScript || downloads) return undefined;
    if (nodeadm) return fail(INVALID, !runsCode, 'is for nodeadm, which Amazon Linux 2 does not have', fix);
    return fail(NO_BOOTSTRAP, !runsCode, 'does not run /etc/eks/bootstrap.sh', fix);
  },
};

async function judgeEmpty(context: LaunchContext): Promise<Verdict> {
  const { aws, lookups, imageId, tags, showUserData } = context;
  const detail = 'The instance has no user data';
  if (!needsAwsIdentity(context) && !('aws:autoscaling:groupName' in tags)) {
    return notChecked(`${detail}; its installer may work over SSH.`);
  }
  const proves = needsAwsIdentity(context) && (await optional(lookups.image(imageId)))?.public === true;
  const { 'aws:ec2launchtemplate:id': template, 'aws:ec2launchtemplate:version': version = '' } = tags;
  const look =
    template && aws`ec2 describe-launch-template-versions --launch-template-id ${template} --versions ${version}`;
  const rest = proves ? ', so nothing tells it which cluster to join.' : '. Its image might start a join unaided.';
  const advice = `Launch it with user data that starts the join. See what it had: ${(version && look) || showUserData}`;
  return fail(NO_BOOTSTRAP, proves, detail + rest, advice);
}

export const userData: Check = {
  id: 'user-data',
  title: 'User data against the operating system',
  byHand: ({ showUserData }) => showUserData,
  async judge(context) {
    const { lookups, imageId, readUserData, showUserData } = context;
    if (isAutoMode(context)) {
      const advice = 'Read what it says of the launch: `kubectl describe nodeclaims`';
      return notChecked('EKS Auto Mode writes the user data itself.', advice);
    }
    const data = await readUserData();
    if (data.format === 'none') return judgeEmpty(context);
    if (data.partial) return notChecked('The user data is compressed, and cannot be unpacked in full.');
    const image = await lookups.image(imageId);
    const is = `The user data is ${data.format === 'other' && data.tomlFaultLine === null ? 'TOML' : FORMAT_NAMES[data.format]}`;
    if (image === null) return notChecked(`${is}, but ${imageId} is deregistered or no longer shared.`);
    const system = systemOf(image);
    if (system === undefined) return notChecked(`${is}; what ${image.name} expects is unknown.`);
    const fault = RULES[system](data, image);
    if (fault === undefined) return pass(`${is}, with no known conflict with ${image.name}.`);
    const advice = `${fault.advice}. Read it, secrets and all: ${showUserData}`;
    // A private image of that name may have been changed.
    return {
      ...fault,
      proves: fault.proves && image.public,
      detail: `The user data ${fault.detail} (${image.name}).`,
      advice,
    };
  },
};
