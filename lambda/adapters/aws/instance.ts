import type { Instance as Ec2Instance } from '@aws-sdk/client-ec2';
import { ServiceError } from '../../core/util/errors.js';
import { instanceSchema, type Instance } from '../../core/model/ec2.js';
import { tagsOf } from './tags.js';

/** EC2 leaves some absent values out, and sends others as empty strings. */
const orNull = (text: string | undefined): string | null => (text === undefined || text === '' ? null : text);

export function toInstance(raw: Ec2Instance): Instance {
  const primary = raw.NetworkInterfaces?.find(
    ({ Attachment }) => Attachment?.DeviceIndex === 0 && (Attachment.NetworkCardIndex ?? 0) === 0,
  );
  const launchedAt = raw.LaunchTime?.getTime();
  const attachedAt = primary?.Attachment?.AttachTime?.getTime() ?? Infinity;
  const ipv6 = primary?.Ipv6Addresses?.find(({ IsPrimaryIpv6 }) => IsPrimaryIpv6) ?? primary?.Ipv6Addresses?.[0];
  const imds = raw.MetadataOptions;
  const parsed = instanceSchema.safeParse({
    id: raw.InstanceId,
    state: raw.State?.Name,
    stateReason: orNull(raw.StateReason?.Message),
    launchedAt,
    firstLaunchedAt: launchedAt && Math.min(launchedAt, attachedAt),
    tags: tagsOf(raw.Tags),
    type: raw.InstanceType ?? '',
    imageId: raw.ImageId ?? '',
    // The SDK's enum says `Windows`; the wire says `windows`.
    windows: raw.Platform?.toLowerCase() === 'windows',
    zone: raw.Placement?.AvailabilityZone ?? '',
    vpcId: orNull(raw.VpcId),
    subnetId: orNull(raw.SubnetId),
    securityGroupIds: (raw.SecurityGroups ?? []).flatMap(({ GroupId }) => GroupId ?? []),
    profileArn: orNull(raw.IamInstanceProfile?.Arn),
    privateDnsName: orNull(raw.PrivateDnsName),
    addresses: [raw.PrivateIpAddress, orNull(raw.Ipv6Address) ?? ipv6?.Ipv6Address].filter(Boolean),
    publicIp: orNull(raw.PublicIpAddress),
    publicIpAutoAssigned: orNull(raw.PublicIpAddress) !== null && primary?.Association?.IpOwnerId === 'amazon',
    imds: imds
      ? {
          enabled: imds.HttpEndpoint !== 'disabled',
          tokensRequired: imds.HttpTokens === 'required',
          hopLimit: imds.HttpPutResponseHopLimit ?? 1,
        }
      : null,
  });
  if (parsed.success) return parsed.data;
  const fields = parsed.error.issues.map(({ path }) => path.join('.')).join(', ');
  throw new ServiceError(
    'ec2:DescribeInstances',
    'unavailable',
    `${raw.InstanceId ?? 'an instance'} has no usable ${fields}`,
  );
}
