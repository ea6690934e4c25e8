import { MINUTE } from '../../util/time.js';
import { KARPENTER_TAGS } from '../tags.js';
import type { Owner } from './owner.js';
import { unmanaged } from './unmanaged.js';

export const karpenter: Owner = {
  ...unmanaged,
  name: 'Karpenter',
  owns: (tags) => KARPENTER_TAGS.some((key) => key in tags),
  deletesUnregisteredAfter: 15 * MINUTE,
};
