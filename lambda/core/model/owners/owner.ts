import type { Installer } from '../../diagnosis/installers.js';
import type { Facts } from '../../diagnosis/types.js';
import type { Gap } from '../findings.js';
import type { Machine } from '../machine.js';
import type { ObserverPorts } from '../ports.js';
import type { Snapshot } from '../snapshot.js';
import type { Tags } from '../tags.js';

/** Whoever launched a machine, and will launch its successor. To add one, see CONTRIBUTING.md. */
export interface Owner {
  /** As in "Auto Scaling refused". */
  name: string;
  owns(tags: Tags): boolean;
  groupOf(tags: Tags): string | undefined;
  /** It has a NodeClaim for each machine, and deletes one that has not registered this long after its launch. */
  deletesUnregisteredAfter?: number;
  /** Whose next steps apply, where the logs show no installer. */
  installer?: Installer;
  /** Why the collector cannot run on its instances. */
  noHostLogs?: Omit<Gap, 'source'>;
  /** What the diagnosis needs to choose and fill in this owner's next steps. */
  knownFacts(machine: Machine, snapshot: Snapshot): Facts['known'];
  /** How a person replaces the machine, to follow "run". */
  replaceByHand(machine: Machine, snapshot: Snapshot): string;
  /** The step that makes new machines like this one again, which is the last of its group that joined. */
  rollBackTo?(machine: Machine, snapshot: Snapshot): string | undefined;
  /** How joinwatch replaces a machine, or why it never does. */
  replacement: Replacement | string;
}

/** Only reconcile/replace/terminate.ts calls `terminate` and `detach`. */
export interface Replacement {
  /** Why the machine cannot be replaced, by what the pass has read. */
  obstacle(machine: Machine, snapshot: Snapshot): Obstacle | undefined;
  /** The same, by what costs a request, and so is asked only about a machine that has passed every guard. */
  lastObstacle?(ports: OwnerPorts, machine: Machine, snapshot: Snapshot): Promise<string | undefined>;
  /** Whether the owner would drain its Node first, and that Node was never usable. */
  wouldDrain?(machine: Machine, snapshot: Snapshot): boolean;
  /** Resolves with the reason if the owner declined because the machine has changed since the snapshot. */
  terminate(ports: OwnerPorts, machine: Machine, snapshot: Snapshot): Promise<string | void>;
  /** Lets the machine run on while a successor comes. Absent if the owner would delete it anyway. */
  detach?(ports: OwnerPorts, machine: Machine): Promise<void>;
}

export type OwnerPorts = Pick<ObserverPorts, 'scaling' | 'cluster'>;

export interface Obstacle {
  detail: string;
  /** How to remove it for the whole group. */
  fix?: string;
  /** It is about this machine at this moment, and says nothing of its group. */
  transient?: true;
}
