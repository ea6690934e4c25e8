import { AUTO_MODE_TAG } from '../tags.js';
import { karpenter } from './karpenter.js';
import type { Owner } from './owner.js';

/** Karpenter as EKS runs it, on instances that only EKS may enter or terminate. */
export const autoMode: Owner = {
  ...karpenter,
  name: 'EKS Auto Mode',
  owns: (tags) => AUTO_MODE_TAG in tags,
  installer: 'eks-auto-mode',
  noHostLogs: {
    why: 'EKS Auto Mode allows neither SSM nor SSH.',
    advice: 'If it has a Node, a NodeDiagnostic resource collects its logs.',
  },
  // EKS chooses the image.
  rollBackTo: undefined,
};
