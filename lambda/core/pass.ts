// What the steps of one pass share.
import type { ReconcilerSettings } from './config/config.js';
import { attempt, messageOf } from './util/errors.js';
import type { Group, GroupMember, Instance } from './model/machines.js';
import type { ReconcilerPorts } from './model/ports.js';
import type { Lease } from './store/lease.js';
import type { UnreadableItemError } from './store/records.js';
import { SECOND } from './util/time.js';
import { WatchBook } from './watch/book.js';
import { GroupHistory } from './watch/group-history.js';
import type { NodeIndex } from './model/matching.js';
import type { Watch } from './model/watch.js';

/** Time kept back, before the pass must stop, for the steps that follow each kind of work. */
const RESERVES = { evidence: 14 * SECOND, replacing: 10 * SECOND, urgentEvidence: 5 * SECOND, saving: 0 } as const;

export class Pass {
  readonly watches: WatchBook;
  readonly history: GroupHistory;
  /** What EC2 and Auto Scaling said in this pass. Only these are fresh enough to terminate on. */
  readonly instances = new Map<string, Instance>();
  readonly groups = new Map<string, Group>();
  readonly members = new Map<string, GroupMember>();
  /** See `findBystanders`. */
  bystanders = new Map<Watch, Watch>();
  /** Undefined if the cluster could not be read, or nothing needed it. */
  nodes: NodeIndex | undefined;
  /** Something that the pass cannot do without has failed, so it leaves no heartbeat. */
  impaired = false;
  /** Time ran out before the marks that incidents have counted were cleared from their watches. */
  marksRemain = false;

  constructor(
    readonly ports: ReconcilerPorts,
    readonly settings: ReconcilerSettings,
    readonly lease: Lease,
    /** Every verdict of the pass is judged at this one instant. */
    readonly now: number,
    private readonly stopBy: number,
  ) {
    this.watches = new WatchBook(ports.table, settings.cluster.name, this.reportUnreadable);
    this.history = new GroupHistory(ports.table, settings.cluster.name, this.reportUnreadable);
  }

  readonly reportUnreadable = (error: UnreadableItemError): void => reportUnreadable(this.ports, error);

  hasTimeFor(work: keyof typeof RESERVES): boolean {
    return this.ports.clock.now() < this.stopBy - RESERVES[work];
  }

  /** Undefined, with a warning, if the service fails: a later pass will ask again. */
  async tolerate<T>(request: Promise<T>): Promise<T | undefined> {
    const result = await attempt(request);
    if (!(result instanceof Error)) return result;
    this.ports.telemetry.log('warn', result.message);
    return undefined;
  }

  /** A fault of ours over one instance must not cost the others their pass. Returns the fault, if there was one. */
  async isolate(watch: Watch, work: Promise<unknown>): Promise<string | undefined> {
    try {
      await work;
      return undefined;
    } catch (error) {
      this.ports.telemetry.log('error', 'could not examine an instance', { instanceId: watch.instance.id, error });
      return messageOf(error);
    }
  }

  /** As `tolerate`, for requests without which launches go unseen or alerts unsent. */
  async require<T>(request: Promise<T>): Promise<T | undefined> {
    const result = await this.tolerate(request);
    if (result === undefined) this.impaired = true;
    return result;
  }
}

export function reportUnreadable({ telemetry }: Pick<ReconcilerPorts, 'telemetry'>, error: UnreadableItemError): void {
  telemetry.log('error', error.message);
  telemetry.metric('UnreadableItems', 1);
}
