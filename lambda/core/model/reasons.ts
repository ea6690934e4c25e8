/** Why an instance is not replaced, in the order in which the guards run. */
export const REASONS = [
  'mode',
  'paused',
  'protected',
  'registered',
  'not-fresh',
  'cluster-unverified',
  'not-ours-to-replace',
  'cause',
  'shared-egress',
  'no-healthy-sibling',
  'mass-failure',
  'replacements-failing',
  'budget',
] as const;
export type Reason = (typeof REASONS)[number];

export const ACTIONS = ['none', 'notified', 'would-replace', 'replaced'] as const;
export type Action = (typeof ACTIONS)[number];
