/** Something that a person gave us is wrong. The message names it and is fit to print without a stack trace. */
export class InputError extends Error {
  override name = 'InputError';
}

export type ServiceFault = 'denied' | 'throttled' | 'not-found' | 'refused' | 'unavailable';

/**
 * A call to AWS failed. `denied`, `throttled`, `not-found` and `refused` mean that the service said no;
 * after `unavailable` nobody knows whether the call took effect.
 */
export class ServiceError extends Error {
  override name = 'ServiceError';

  constructor(
    /** The IAM action, such as `ec2:GetConsoleOutput`. */
    readonly action: string,
    readonly fault: ServiceFault,
    detail: string,
    options?: ErrorOptions,
  ) {
    super(`${action}: ${detail}`, options);
  }
}

/** `unauthorized` is a 401, `forbidden` a 403; `misconfigured` means that we never got as far as asking. */
export const CLUSTER_FAULTS = ['unauthorized', 'forbidden', 'unreachable', 'incomplete', 'misconfigured'] as const;
export type ClusterFault = (typeof CLUSTER_FAULTS)[number];

/** The Kubernetes API could not be read in full. */
export class ClusterError extends Error {
  override name = 'ClusterError';

  constructor(
    readonly fault: ClusterFault,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A conditional write lost: someone else changed the item since we read it. */
export class ConflictError extends Error {
  override name = 'ConflictError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns an outside service's failure instead of throwing it. Any other error is a fault of ours, and goes on. */
export async function attempt<T>(request: Promise<T>): Promise<T | ServiceError | ClusterError> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ServiceError || error instanceof ClusterError) return error;
    throw error;
  }
}
