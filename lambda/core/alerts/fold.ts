// Counts what happened to watched instances into their incidents, each exactly once.
import { chunks, groupBy } from '../util/collections.js';
import type { Pass } from '../pass.js';
import type { Mark, Watch } from '../model/watch.js';
import type { IncidentBook } from './incident-book.js';
import type { Incident } from '../model/incident.js';
import { addFailure, addToList, offerExample } from './members.js';

/** Bounds the incident's list of counted marks, and so its size. */
const WATCHES_PER_WRITE = 500;

const TALLY_OF = {
  failed: 'failed',
  replaced: 'replaced',
  'would-replace': 'wouldReplace',
  joined: 'joinedLate',
} as const;

/** The incident is written first and the marks cleared after, so a crash in between neither loses one nor counts it twice. */
export async function foldMarks(pass: Pass, incidents: IncidentBook): Promise<void> {
  const { watches } = pass;
  const marked = watches.all.filter((watch) => watch.pending.length > 0 && watches.isSaved(watch));
  const outstanding = new Set(watches.all.flatMap(({ pending }) => pending.map(({ id }) => id)));

  for (const batch of chunks(marked, WATCHES_PER_WRITE)) {
    const marks = batch.flatMap((watch) => watch.pending.map((mark) => ({ watch, mark })));
    for (const [topic, ofTopic] of groupBy(marks, ({ mark }) => mark.topic)) {
      // A late join or a move is no reason to reopen an incident.
      if (!incidents.get(topic) && ofTopic.every(({ mark }) => mark.kind === 'joined' || mark.kind === 'moved'))
        continue;
      const incident = incidents.getOrOpen(topic);
      const counted = new Set(incident.countedMarks.filter((id) => outstanding.has(id)));
      for (const { watch, mark } of ofTopic) {
        if (!counted.has(mark.id)) count(incident, watch, mark, pass.now);
        counted.add(mark.id);
      }
      incident.countedMarks = [...counted];
      await incidents.save(incident);
    }
    for (const watch of batch) watches.update(watch, { pending: [] });
    if (!(await watches.saveAll(() => pass.hasTimeFor('saving')))) {
      pass.marksRemain = true;
      return;
    }
    for (const { mark } of marks) outstanding.delete(mark.id);
  }
}

function count(incident: Incident, watch: Watch, { kind, to = '' }: Mark, now: number): void {
  if (kind === 'moved') {
    incident.moved = { ...incident.moved, [to]: (incident.moved[to] ?? 0) + 1 };
    return;
  }
  incident.tally[TALLY_OF[kind]]++;
  if (kind === 'joined') return;
  if (kind === 'failed')
    addFailure(incident, watch.group, watch.state === 'gone' ? 'gone' : (watch.failure ?? 'unseen'), now);
  incident.quietSince = null;
  incident.controlPlane ||= watch.controlPlane && watch.cause === incident.topic;
  addToList(incident, {
    id: watch.instance.id,
    group: watch.group,
    action: watch.action,
    reason: watch.reason,
    told: false,
  });
  offerExample(incident, watch);
}
