// Typed, versioned and validated access to the table. Nothing else reads an item's body.
import pMap from 'p-map';
import * as z from 'zod';
import type { ItemKey, ItemQuery, NewItem, StoredItem, Table } from '../model/ports.js';
import { isSameJson } from '../util/json.js';
import { SECOND } from '../util/time.js';

const CONCURRENT_WRITES = 16;

export interface RecordKind<T> {
  schema: z.ZodType<T>;
  /** A kind that has this is written in format 2. The others still have the shape of format 1. */
  fromFormat1?: (body: Record<string, unknown>) => unknown;
  /** `scope` is a cluster's name or an incident's id. */
  partition(scope: string): string;
  /** The sort key is the prefix and then the id. */
  prefix: string;
  id(value: T): string;
  /** Whether it belongs in the `open` index. */
  isOpen?(value: T): boolean;
  /** For a kind whose ids are used again: a stale write must not fit the revision of a later record. The default is 1. */
  firstRevision?(value: T): number;
}

/** An item that this release cannot read: damaged, or written by a later one. */
export class UnreadableItemError extends Error {
  override name = 'UnreadableItemError';

  constructor({ pk, sk }: ItemKey, why: string) {
    super(`item ${pk} / ${sk} is unreadable: ${why}`);
  }
}

export function decode<T>({ schema, fromFormat1 }: RecordKind<T>, item: StoredItem): T | UnreadableItemError {
  const { format, revision, body } = item;
  if (format !== 1 && (format !== 2 || !fromFormat1))
    return new UnreadableItemError(item, `this release does not read its format, ${JSON.stringify(format)}`);
  if (typeof revision !== 'number') return new UnreadableItemError(item, 'it has no revision');
  const { data, error } = schema.safeParse(format === 1 && fromFormat1 ? fromFormat1({ ...(body as object) }) : body);
  return error ? new UnreadableItemError(item, z.prettifyError(error).replace(/\s+/g, ' ')) : data;
}

interface Known<T> {
  id: string;
  revision: number;
  /** As last read or written. */
  value: T;
  asRead?: T;
}

/** An in-memory table gives back the same item until it is rewritten, and a replay reads thousands at every pass. */
const decoded = new WeakMap<StoredItem, Known<unknown>>();

/** The records of one kind in one partition. It remembers what it has read, and each write is conditional on that. */
export class Records<T> {
  private readonly pk: string;
  private readonly stored = new Map<string, Known<T>>();
  private readonly unreadable = new Set<string>();

  /** An unreadable item is left out and left alone, unless `onUnreadable` throws. */
  constructor(
    private readonly table: Table,
    private readonly kind: RecordKind<T>,
    scope: string,
    private readonly onUnreadable: (error: UnreadableItemError) => void = (error) => {
      throw error;
    },
  ) {
    this.pk = kind.partition(scope);
  }

  /** Reads it again even if it was read before. */
  async get(id: string): Promise<T | undefined> {
    const item = await this.table.get(this.keyOf(id));
    const known = item && this.read(item);
    if (known) this.stored.set(id, known);
    return known?.value;
  }

  /** These two return only the records that were not read before. */
  async getMany(ids: Iterable<string>): Promise<T[]> {
    const keys = [...new Set(ids)].filter((id) => !this.has(id)).map((id) => this.keyOf(id));
    return keys.length === 0 ? [] : this.admit(await this.table.getMany(keys));
  }

  async list(query: Omit<ItemQuery, 'pk'> = { prefix: this.kind.prefix }): Promise<T[]> {
    return this.admit(await this.table.query({ pk: this.pk, ...query }));
  }

  /** Whether an item of this id was found, readable or not. */
  has(id: string): boolean {
    return this.stored.has(id) || this.unreadable.has(id);
  }

  /** As last read or written. */
  saved(id: string): T | undefined {
    return this.stored.get(id)?.value;
  }

  /** Before any write of ours. */
  asRead(id: string): T | undefined {
    return this.stored.get(id)?.asRead;
  }

  isSaved(value: T): boolean {
    return isSameJson(this.saved(this.kind.id(value)), value);
  }

  /** Rejects with ConflictError if someone else has written it since. */
  async save(value: T, keepUntil?: number): Promise<void> {
    const id = this.kind.id(value);
    if (this.isSaved(value) || this.unreadable.has(id)) return;
    const { revision: expected = 0, asRead } = this.stored.get(id) ?? {};
    const revision = expected === 0 ? (this.kind.firstRevision?.(value) ?? 1) : expected + 1;
    await this.put(value, revision, expected, keepUntil);
    this.stored.set(id, { id, revision, value, asRead });
  }

  /** In order, while there is time. Says whether all are saved. */
  async saveAll(values: readonly T[], hasTime: () => boolean, keepUntil?: (value: T) => number): Promise<boolean> {
    const unsaved = values.filter((value) => !this.isSaved(value));
    await pMap(unsaved, (value) => (hasTime() ? this.save(value, keepUntil?.(value)) : undefined), {
      concurrency: CONCURRENT_WRITES,
    });
    return unsaved.every((value) => this.isSaved(value));
  }

  /** Whatever is there. */
  overwrite(value: T, keepUntil: number): Promise<void> {
    return this.put(value, 1, 'any', keepUntil);
  }

  async removeAll(values: T[], hasTime = () => true): Promise<void> {
    const remove = async (id: string) => {
      const stored = this.stored.get(id);
      if (stored && hasTime()) await this.table.delete(this.keyOf(id), stored.revision);
    };
    await pMap(values, (value) => remove(this.kind.id(value)), { concurrency: CONCURRENT_WRITES });
  }

  private keyOf(id: string): ItemKey {
    return { pk: this.pk, sk: this.kind.prefix + id };
  }

  private put(value: T, revision: number, expected: number | 'any', keepUntil?: number): Promise<void> {
    const { pk, sk } = this.keyOf(this.kind.id(value));
    const format = this.kind.fromFormat1 ? 2 : 1;
    const item: NewItem = { pk, sk, format, revision, body: value };
    if (this.kind.isOpen?.(value)) item.open = sk;
    if (keepUntil !== undefined) item.expiresAt = Math.ceil(keepUntil / SECOND);
    return this.table.put(item, expected);
  }

  private admit(items: StoredItem[]): T[] {
    const values: T[] = [];
    for (const item of items) {
      const known = decoded.get(item) as Known<T> | undefined;
      const fresh = !this.has(known?.id ?? this.idOf(item)) && (known ?? this.read(item));
      if (!fresh) continue;
      this.stored.set(fresh.id, fresh);
      values.push(fresh.value);
    }
    return values;
  }

  private idOf({ sk }: ItemKey): string {
    return sk.slice(this.kind.prefix.length);
  }

  private read(item: StoredItem): Known<T> | undefined {
    const value = decode(this.kind, item);
    if (value instanceof UnreadableItemError) {
      this.unreadable.add(this.idOf(item));
      this.onUnreadable(value);
      return undefined;
    }
    const known = { id: this.kind.id(value), revision: item.revision as number, value, asRead: value };
    decoded.set(item, known);
    return known;
  }
}
