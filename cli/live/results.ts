// What `check` and `scan` both say of an instance.
import { whyIgnored, type Sighting, type Standing } from '../../lambda/core/doctor/census.js';
import type { Failure } from '../../lambda/core/diagnosis/types.js';
import { failureOf } from '../../lambda/core/evidence/gather.js';
import { redact } from '../../lambda/core/util/redact.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { graceEnd } from '../../lambda/core/model/deadlines.js';
import { progress } from '../terminal.js';
import type { Note } from './target.js';

export interface InstanceSummary {
  instanceId: string;
  group: string | null;
  controlPlane: boolean;
  launchedAt: string;
  /** Null while a lifecycle hook or a warm pool holds it. */
  graceEndsAt: string | null;
  state: Standing;
  /** Only while `failing`. */
  failure: Failure | null;
  ignoredBecause: string | null;
  node: string | null;
}

export function summarise({ watch, node, standing }: Sighting): InstanceSummary {
  return {
    instanceId: watch.instance.id,
    group: watch.group,
    controlPlane: watch.controlPlane,
    launchedAt: formatInstant(watch.instance.launchedAt),
    graceEndsAt: Number.isFinite(graceEnd(watch)) ? formatInstant(graceEnd(watch)) : null,
    state: standing,
    failure: standing === 'failing' ? failureOf(watch.registered, node) : null,
    ignoredBecause: standing === 'ignored' ? whyIgnored(watch) : null,
    node: node?.name ?? null,
  };
}

/** Each note is shown at once, and kept for the JSON. */
export function takeNotes(): { notes: string[]; note: Note } {
  const notes: string[] = [];
  const note = (text: string) => {
    notes.push(redact(text));
    progress(`joinwatch: ${redact(text)}`);
  };
  return { notes, note };
}
