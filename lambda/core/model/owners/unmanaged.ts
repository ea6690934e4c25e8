import { poolOf } from '../tags.js';
import type { Owner } from './owner.js';

/** Launched by hand, or by a tool that joinwatch does not know. */
export const unmanaged: Owner = {
  name: 'EC2',
  owns: () => true,
  groupOf: poolOf,
  replaceByHand: ({ instance }) => `\`aws ec2 terminate-instances --instance-ids ${instance.id}\``,
};
