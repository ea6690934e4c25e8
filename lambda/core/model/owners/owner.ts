import type { Installer } from '../../diagnosis/installers.js';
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
  /** The owner itself deletes an instance that has not registered this long after its launch. */
  deletesUnregisteredAfter?: number;
  /** Whose next steps apply, where the logs show no installer. */
  installer?: Installer;
  /** Why the collector cannot run on its instances. */
  noHostLogs?: Omit<Gap, 'source'>;
  /** How a person replaces the machine, to follow "run". */
  replaceByHand(machine: Machine, snapshot: Snapshot): string;
  /** Absent if joinwatch never replaces this owner's machines. */
  replacement?: Replacement;
}

/** Only reconcile/replace/terminate.ts calls `terminate`. */
export interface Replacement {
  /** Why the machine cannot be replaced, by what the pass has read. */
  obstacle(machine: Machine, snapshot: Snapshot): Obstacle | undefined;
  /** The same, by what costs a request, and so is asked only about a machine that has passed every guard. */
  lastObstacle(ports: OwnerPorts, machine: Machine, snapshot: Snapshot): Promise<string | undefined>;
  terminate(ports: OwnerPorts, machine: Machine, snapshot: Snapshot): Promise<void>;
}

export type OwnerPorts = Pick<ObserverPorts, 'scaling'>;

export interface Obstacle {
  detail: string;
  /** How to remove it for the whole group. */
  fix?: string;
  /** It is about this machine at this moment, and says nothing of its group. */
  transient?: true;
}
