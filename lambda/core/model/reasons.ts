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

/** Why a failing instance is still there. Without a reason, no guard objects and it only waits. */
export interface Hold {
  reason: Reason | null;
  detail: string;
  /** What a person can do instead. */
  advice: string | null;
  /** A fleet-wide brake has tripped, which escalates the incident. */
  brake?: true;
  /** It is kept for debugging, and its time is not up. */
  kept?: true;
}

export const ACTIONS = ['none', 'notified', 'would-replace', 'replaced', 'kept'] as const;
export type Action = (typeof ACTIONS)[number];
