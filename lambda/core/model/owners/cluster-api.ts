import { CLUSTER_API_ROLE_TAG } from '../tags.js';
import type { Owner } from './owner.js';
import { unmanaged } from './unmanaged.js';

export const clusterApi: Owner = {
  ...unmanaged,
  name: 'Cluster API',
  owns: (tags) => CLUSTER_API_ROLE_TAG in tags,
};
