import { poolOf } from '../tags.js';
import type { Owner } from './owner.js';

/** Launched by hand, or by a tool that joinwatch does not know. */
export const unmanaged: Owner = {
  name: 'EC2',
  owns: () => true,
  groupOf: poolOf,
  knownFacts: () => ({}),
  replacement: 'It is in no Auto Scaling group or node pool, so nothing would launch a successor.',
  replaceByHand: ({ instance }, { settings }) =>
    `\`aws ec2 terminate-instances --instance-ids ${instance.id} --region ${settings.installation.region}\``,
};
