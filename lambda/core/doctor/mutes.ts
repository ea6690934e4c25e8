import { BLIND_TOPIC, DIGEST_TOPIC } from '../model/topics.js';

/** What a mute of this topic holds back. */
export function describeTopic(topic: string | null): string {
  if (topic === null) return 'all alerts';
  if (topic === BLIND_TOPIC) return 'alerts that the cluster cannot be read';
  return topic === DIGEST_TOPIC ? 'the digest of older instances' : `alerts about \`${topic}\``;
}
