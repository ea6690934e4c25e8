// The table's partition keys. IAM confines each function to its own with dynamodb:LeadingKeys.

/** Written by intake, read by every reconciler. */
export const EVENTS_PARTITION = 'events';

/** The cluster's item, watches, groups and open incidents. */
export const clusterPartition = (cluster: string): string => `cluster#${cluster}`;

/** Decisions, resolved incidents and statistics, which expire. */
export const historyPartition = (cluster: string): string => `history#${cluster}`;

/** The notifier's memory of what each destination has received. */
export const deliveryPartition = (incidentId: string): string => `delivery#${incidentId}`;
