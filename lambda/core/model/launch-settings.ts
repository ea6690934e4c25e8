// What an instance was made from, and how that differs from the last of its group that joined.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Difference } from '../diagnosis/types.js';
import { hasEnded, type Instance } from './ec2.js';

const NONE = 'none';

/** Null means unknown, and is never a difference. */
export const launchSettingsSchema = z.object({
  image: z.string(),
  template: z.string().nullable(),
  templateVersion: z.string().nullable(),
  type: z.string(),
  subnet: z.string().nullable(),
  securityGroups: z.string().nullable(),
  profile: z.string().nullable(),
  userData: z.string().nullable(),
});
export type LaunchSettings = z.infer<typeof launchSettingsSchema>;

/** Likeliest culprit first. */
const FIELDS: [keyof LaunchSettings, string][] = [
  ['image', 'image'],
  ['userData', 'user data'],
  ['profile', 'instance profile'],
  ['securityGroups', 'security groups'],
  ['template', 'launch template'],
  ['templateVersion', 'template version'],
  ['subnet', 'subnet'],
  ['type', 'instance type'],
];

export function launchSettingsOf(instance: Instance, userDataHash: string | null): LaunchSettings {
  // EC2 forgets the groups and profile of a terminated instance, which is not the same as having had none.
  const absent = hasEnded(instance) ? null : NONE;
  return {
    image: instance.imageId,
    template: instance.tags['aws:ec2launchtemplate:id'] ?? null,
    templateVersion: instance.tags['aws:ec2launchtemplate:version'] ?? null,
    type: instance.type,
    subnet: instance.subnetId,
    securityGroups: instance.securityGroupIds.toSorted().join(', ') || absent,
    profile: instance.profileArn?.split('/').at(-1) ?? absent,
    userData: userDataHash,
  };
}

/** Of the raw bytes, cut short: enough to tell two versions apart. */
export function hashUserData(bytes: Uint8Array | null): string {
  if (bytes === null || bytes.length === 0) return NONE;
  return `sha256:${createHash('sha256').update(bytes).digest('hex').slice(0, 12)}`;
}

export function differences(before: LaunchSettings, after: LaunchSettings): Difference[] {
  return FIELDS.flatMap(([key, field]) => {
    const [was, is] = [before[key], after[key]];
    // The version numbers of two templates have nothing to do with each other.
    const comparable = key !== 'templateVersion' || before.template === after.template;
    return comparable && was !== null && is !== null && was !== is ? [{ field, before: was, after: is }] : [];
  });
}
