// What `check` and `scan` both say of an instance.
import type { Failure } from '../../lambda/core/diagnosis/types.js';
import { graceEnd } from '../../lambda/core/model/deadlines.js';
import { failureOf } from '../../lambda/core/model/matching.js';
import type { Snapshot } from '../../lambda/core/model/snapshot.js';
import { whyIgnored, type Watch } from '../../lambda/core/model/watch.js';
import type { CurrentState } from '../../lambda/core/reconcile/inspect.js';
import { redact } from '../../lambda/core/util/redact.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { warn } from '../terminal.js';
import type { Note } from './target.js';

export interface InstanceSummary {
  instanceId: string;
  /** The server's name, on a cloud other than AWS. */
  name?: string;
  group: string | null;
  controlPlane: boolean;
  launchedAt: string;
  /** Null while a lifecycle hook or a warm pool holds it. */
  graceEndsAt: string | null;
  state: CurrentState;
  /** Only while `failing`. */
  failure: Failure | null;
  ignoredBecause: string | null;
  node: string | null;
}

export function summarise(watch: Watch, state: CurrentState, { nodes, settings }: Snapshot): InstanceSummary {
  const node = nodes?.nodeOf(watch);
  return {
    instanceId: watch.instance.id,
    ...(settings.installation.cloud && { name: watch.instance.privateDnsName ?? '' }),
    group: watch.group,
    controlPlane: watch.controlPlane,
    launchedAt: formatInstant(watch.instance.launchedAt),
    graceEndsAt: Number.isFinite(graceEnd(watch)) ? formatInstant(graceEnd(watch)) : null,
    state,
    failure: state === 'failing' ? failureOf(watch, node) : null,
    ignoredBecause: state === 'ignored' ? (whyIgnored(watch) ?? null) : null,
    node: node?.name ?? null,
  };
}

/** Each note is shown at once, and kept for the JSON. */
export function takeNotes(): { notes: string[]; note: Note } {
  const notes: string[] = [];
  const note = (text: string) => {
    notes.push(redact(text));
    warn(text);
  };
  return { notes, note };
}
