// A cluster has at most one open incident for each topic. Most topics are cause ids; these two cannot be.

/** The cluster cannot be read. */
export const BLIND_TOPIC = '_blind';

/** One digest of the instances that are older than the installation. */
export const DIGEST_TOPIC = '_digest';

export const causeOfTopic = (topic: string): string | null =>
  topic === BLIND_TOPIC || topic === DIGEST_TOPIC ? null : topic;

/** What a healthy worker's logs show while the control plane is down. */
export const OUTAGE_CAUSES: ReadonlySet<string | undefined> = new Set([
  'apiserver-down',
  'api-unreachable',
  'etcd-unhealthy',
]);

/** What a mute holds back. */
export function describeMute({ topic, group }: { topic: string | null; group?: string | null }): string {
  const where = group ? ` of group ${group}` : '';
  if (topic === null) return `all alerts${where}`;
  if (topic === BLIND_TOPIC) return 'alerts that the cluster cannot be read';
  return (topic === DIGEST_TOPIC ? 'the digest of older instances' : `alerts about \`${topic}\``) + where;
}
