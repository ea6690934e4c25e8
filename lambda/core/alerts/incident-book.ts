import { isDeepStrictEqual } from 'node:util';
import type { Pass } from '../pass.js';
import { clusterPartition } from '../store/partitions.js';
import { Records, type Versioned } from '../store/records.js';
import {
  INCIDENT_PREFIX,
  isResolved,
  newIncident,
  OPEN_INCIDENT,
  RESOLVED_INCIDENT,
  type Incident,
} from '../model/incident.js';

/** The cluster's incidents. Steps change them in place, and `save` writes one if it differs from what is stored. */
export class IncidentBook {
  /** With each, what is stored of it. */
  private readonly incidents = new Map<Incident, Versioned<Incident> | undefined>();
  private readonly takenKeys = new Set<string>();
  private readonly records: Records<Incident>;

  private constructor(private readonly pass: Pass) {
    this.records = new Records(pass.ports.table, OPEN_INCIDENT);
  }

  /** Read before the watches: a mark that we then see is either uncounted, or listed here, or our write conflicts. */
  static async load(pass: Pass): Promise<IncidentBook> {
    const book = new IncidentBook(pass);
    const { records, unreadable } = await book.records.list({
      pk: clusterPartition(pass.settings.cluster.name),
      prefix: INCIDENT_PREFIX,
    });
    for (const record of records) book.incidents.set(structuredClone(record.value), record);
    for (const key of [...records.map(({ value }) => OPEN_INCIDENT.key(value)), ...unreadable.map(({ key }) => key)])
      book.takenKeys.add(key.sk);
    unreadable.forEach(pass.reportUnreadable);
    return book;
  }

  /** With those that are resolved, but whose last message is not yet queued. */
  get all(): Incident[] {
    return [...this.incidents.keys()];
  }

  get(topic: string): Incident | undefined {
    return this.all.find((incident) => incident.topic === topic && !isResolved(incident));
  }

  getOrOpen(topic: string): Incident {
    const open = this.get(topic);
    if (open) return open;
    const { settings, now } = this.pass;
    const { account, region } = settings.installation;
    const incident = newIncident(settings.cluster.name, topic, `${account}/${region}`, now);
    // It opens beside a resolved or unreadable one, so that no alert is lost.
    while (this.takenKeys.has(OPEN_INCIDENT.key(incident).sk)) incident.slot++;
    this.incidents.set(incident, undefined);
    return incident;
  }

  async save(incident: Incident): Promise<void> {
    const stored = this.incidents.get(incident);
    if (isDeepStrictEqual(stored?.value, incident)) return;
    this.incidents.set(incident, await this.records.save(structuredClone(incident), stored?.revision ?? 0));
  }

  async archive(incident: Incident): Promise<void> {
    const { ports, settings, now } = this.pass;
    await new Records(ports.table, RESOLVED_INCIDENT).save(incident, 'any', now + settings.retention);
    await this.drop(incident);
  }

  async drop(incident: Incident): Promise<void> {
    const stored = this.incidents.get(incident);
    if (stored) await this.records.remove(stored);
    this.incidents.delete(incident);
  }
}
