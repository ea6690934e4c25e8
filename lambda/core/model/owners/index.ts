import type { Tags } from '../tags.js';
import { autoMode } from './auto-mode.js';
import { autoScaling } from './auto-scaling.js';
import { clusterApi } from './cluster-api.js';
import { karpenter } from './karpenter.js';
import type { Owner } from './owner.js';
import { unmanaged } from './unmanaged.js';

/** The first that claims an instance owns it. */
const OWNERS = [autoScaling, autoMode, karpenter, clusterApi];

export function ownerOf({ tags }: { tags: Tags }): Owner {
  return OWNERS.find((owner) => owner.owns(tags)) ?? unmanaged;
}
