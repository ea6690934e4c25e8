import { CLOUD_NAMES } from '../../diagnosis/setup.js';
import type { LogSource } from '../../diagnosis/types.js';
import type { Instance } from '../../model/ec2.js';
import { KARPENTER_TAGS } from '../../model/tags.js';
import {
  command,
  fail,
  notChecked,
  pass,
  type Check,
  type InstanceContext,
  type LaunchContext,
  type Verdict,
} from './check.js';
import { optional } from './lookups.js';
import { needsAwsIdentity } from './platform.js';

/** By the code that opens `StateReason.Message`. Shutdowns and Spot interruptions are nobody's fault. */
const STATE_CAUSES: [RegExp, string][] = [
  [/^Server\.InsufficientInstanceCapacity|^Client\.VolumeLimitExceeded/, 'launch-capacity'],
  [/^Client\.(?:InternalError|Invalid)|^Server\.InternalError/, 'launch-rejected'],
  [/^Server\.ScheduledStop/, 'instance-impaired'],
];

/** The minor Kubernetes version in the names that EKS, Bottlerocket, Ubuntu and Cluster API give their images. */
const IMAGE_VERSION = /(?:eks|k8s|kube|capa-ami).*?[-_/]v?1\.(\d{2})(?!\d)/i;

const describeInstance = ({ aws, cloud, instance: { id } }: InstanceContext): string =>
  ({
    aws: aws`ec2 describe-instances --instance-ids ${id}`,
    hetzner: command`hcloud server describe ${id}`,
    openstack: command`openstack server show ${id}`,
  })[cloud];

/** A running instance may still carry the reason for an earlier stop. */
function stateReasonOf({ state, stateReason }: Instance): string | null {
  return state === 'running' || state === 'pending' ? null : stateReason;
}

export function stateSources({ instance, cloud }: InstanceContext): LogSource[] {
  const reason = stateReasonOf(instance);
  const name = `${CLOUD_NAMES[cloud].toLowerCase()}/state`;
  return reason ? [{ name, text: `State: ${instance.state}\nStateReason: ${reason}\n` }] : [];
}

/** By OpenStack's `fault`. A server that has a Node was built, so its host failed it later. */
function failedServer(fault: string, context: InstanceContext): Verdict {
  const refusal = /No valid host|Quota exceeded/i.test(fault) ? 'launch-capacity' : 'launch-rejected';
  const advice = `Read its fault: ${describeInstance(context)}`;
  return fail(context.node ? 'instance-impaired' : refusal, true, `The server is in ERROR: ${fault}`, advice);
}

export const instanceState: Check<InstanceContext> = {
  id: 'instance-state',
  title: 'Instance state',
  byHand: describeInstance,
  judge(context) {
    const { state, imageId } = context.instance;
    if (state === 'running') return pass('The instance is running.');
    const reason = stateReasonOf(context.instance);
    if (state === 'failed') return failedServer(reason ?? 'no fault is recorded.', context);
    // EC2 ends a launch that hangs. Other clouds leave it as it is.
    if (state === 'pending' && context.cloud !== 'aws' && context.overdue && !context.node) {
      const detail = `${CLOUD_NAMES[context.cloud]} has still not started the server.`;
      return fail('launch-rejected', false, detail, `See how far it got: ${describeInstance(context)}`);
    }
    if (!reason) return notChecked(`The instance is ${state}, and ${CLOUD_NAMES[context.cloud]} gives no reason.`);
    const detail = `The instance is ${state}: ${reason}`;
    const cause = STATE_CAUSES.find(([code]) => code.test(reason))?.[1];
    if (cause === undefined) return pass(detail);
    // EC2 reports a key that the launcher may not use as a bare client error.
    const advice = /KMS|^Client\.InternalError/i.test(reason)
      ? `Check that the volumes' KMS key is enabled and that whoever launches may use it (for a group, AWSServiceRoleForAutoScaling). Find the volumes: ${context.aws`ec2 describe-images --image-ids ${imageId} --query ${'Images[].BlockDeviceMappings'}`}`
      : `See how it was launched: ${describeInstance(context)}`;
    return fail(cause, true, detail, advice);
  },
};

export const statusChecks: Check<InstanceContext> = {
  id: 'status-checks',
  title: 'EC2 status checks',
  byHand: ({ aws, instance }) => aws`ec2 describe-instance-status --instance-ids ${instance.id}`,
  async judge(context) {
    const { id } = context.instance;
    const status = await context.lookups.status(id);
    if (status === undefined) return notChecked('EC2 has no status for the instance yet.');
    if (status.system === 'impaired' || status.storage === 'impaired') {
      const which = status.system === 'impaired' ? 'system' : 'attached EBS';
      const advice = `Replace the instance. See since when: ${statusChecks.byHand(context)}`;
      return fail('instance-impaired', true, `The ${which} status check fails: the fault is on AWS's side.`, advice);
    }
    if (status.instance === 'impaired') {
      // A panic or a dead network fails this check too, on every instance of the template, and is the better answer.
      const advice = `Read its console: ${context.aws`ec2 get-console-output --instance-id ${id} --latest --output text`}`;
      return fail('instance-impaired', false, 'The instance status check fails: the system does not answer.', advice);
    }
    if (status.system === 'ok' && status.instance === 'ok') return pass('The system and instance status checks pass.');
    const starting = status.system === 'initializing' || status.instance === 'initializing';
    return notChecked(starting ? 'The status checks are still initializing.' : 'EC2 has too little data to say.');
  },
};

const describeLaunch = ({ aws, instance, showUserData }: LaunchContext): string =>
  instance ? aws`ec2 describe-instances --instance-ids ${instance.id}` : showUserData;

export const clusterTag: Check = {
  id: 'cluster-tag',
  title: 'Cluster tag',
  byHand: describeLaunch,
  judge({ aws, tagged, cluster, instance, tags, eks, node }) {
    if (tagged) return pass('The instance is tagged for its cluster.');
    const key = `kubernetes.io/cluster/${cluster.name}`;
    if (!eks && !cluster.expectProviderId) return pass('A cluster without a cloud provider needs no tag.');
    if (node?.providerId && !node.taints.some((taint) => taint.endsWith('/uninitialized'))) {
      return pass(`The instance lacks the tag ${key}, but its Node was initialised without it.`);
    }
    const group = tags['aws:autoscaling:groupName'];
    const tag = `Key=${key},Value=owned`;
    const advice = group
      ? aws`autoscaling create-or-update-tags --tags ${`ResourceId=${group},ResourceType=auto-scaling-group,${tag},PropagateAtLaunch=true`}`
      : aws`ec2 create-tags --resources ${instance?.id ?? []} --tags ${tag}`;
    const detail = `The instance lacks the tag ${key}, by which the AWS cloud provider knows its cluster.`;
    return fail('cluster-tag-missing', false, detail, `Add it: ${advice}`);
  },
};

export const imdsOptions: Check = {
  id: 'imds',
  title: 'Instance metadata options',
  byHand: describeLaunch,
  judge(context) {
    const { imds, instance } = context;
    if (imds === null) return notChecked('EC2 does not show the metadata options.');
    if (!imds.enabled) {
      const detail =
        'The metadata endpoint is turned off, so the machine can read neither its user data nor its credentials.';
      const isKarpenters = KARPENTER_TAGS.some((key) => key in context.tags);
      const where = isKarpenters ? "the NodeClass's metadataOptions" : 'the launch template';
      const advice = instance
        ? `Turn it on, in ${where} too: ${context.aws`ec2 modify-instance-metadata-options --instance-id ${instance.id} --http-endpoint enabled`}`
        : `Turn it on in ${where}.`;
      return fail('imds-unreachable', needsAwsIdentity(context), detail, advice);
    }
    const hostOnly = imds.tokensRequired && imds.hopLimit < 2;
    const note = hostOnly ? ' With a hop limit of 1, only the host and host-network pods reach it.' : '';
    return pass(`The metadata endpoint is on.${note}`);
  },
};

export const imageVersion: Check = {
  id: 'image-version',
  title: "Image version against the cluster's",
  byHand: ({ aws, imageId }) => aws`ec2 describe-images --image-ids ${imageId}`,
  async judge({ aws, lookups, imageId, eks, cluster, controlPlane }) {
    const image = await lookups.image(imageId);
    if (image === null) return notChecked(`${imageId} is deregistered or no longer shared.`);
    const own = Number(IMAGE_VERSION.exec(image.name)?.[1]);
    if (!own) return notChecked(`The name of ${image.id} (${image.name}) holds no Kubernetes version.`);
    const described = eks ? await optional(lookups.eksCluster(cluster.name)) : undefined;
    const server = Number(/^v?1\.(\d+)/.exec(described?.version ?? (await lookups.version()))?.[1]);
    if (Number.isNaN(server)) return notChecked("The cluster's version is not of the form 1.x.");
    const detail = `${image.name} is for Kubernetes 1.${own}, and the cluster runs 1.${server}`;
    const oldest = server - (server >= 28 ? 3 : 2);
    // An upgrade starts with the control plane's machines.
    const newest = controlPlane ? server + 1 : server;
    if (own >= oldest && own <= newest) return pass(`${detail}.`);
    const name = image.name.replace(new RegExp(`1\\.${own}(?!\\d).*`), `1.${server}*`);
    const owners = image.public ? [] : ['--owners', 'self'];
    const advice = `Find an image for 1.${server}: ${aws`ec2 describe-images ${[...owners, '--filters', `Name=name,Values=${name}`]} --query ${'Images[].[ImageId,Name,OwnerId]'}`}`;
    // Only a suspect: nothing enforces the skew policy, and such Nodes often do join.
    return fail('version-skew', false, `${detail}, which supports kubelets from 1.${oldest} to 1.${server}.`, advice);
  },
};
