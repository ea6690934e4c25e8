// Typed, versioned and validated access to the table. Nothing else reads an item's body.
import * as z from 'zod';
import type { ItemKey, ItemQuery, StoredItem, Table } from '../model/ports.js';
import { SECOND } from '../util/time.js';

const FORMAT = 1;

/** A record with the revision that it was read at; 0 for one that is not stored yet. */
export interface Versioned<T> {
  value: T;
  revision: number;
}

export interface RecordKind<T> {
  schema: z.ZodType<T>;
  key(value: T): ItemKey;
  /** Whether it belongs in the `open` index. */
  isOpen?(value: T): boolean;
}

/** An item that this release cannot read: damaged, or written by a later one. */
export class UnreadableItemError extends Error {
  override name = 'UnreadableItemError';

  constructor(
    readonly key: ItemKey,
    why: string,
  ) {
    super(`item ${key.pk} / ${key.sk} is unreadable: ${why}`);
  }
}

export interface Listing<T> {
  records: Versioned<T>[];
  unreadable: UnreadableItemError[];
}

/**
 * An in-memory table gives back the same body until the item is rewritten, and a replay reads thousands of them at
 * every pass. Readers get a shallow copy, so they may set a record's fields but must not change what is in them.
 */
const validated = new WeakMap<object, { schema: z.ZodType; result: z.ZodSafeParseResult<unknown> }>();

export class Records<T> {
  constructor(
    private readonly table: Table,
    private readonly kind: RecordKind<T>,
  ) {}

  /** Rejects with UnreadableItemError rather than pretend that there is no such item. */
  async get(key: ItemKey): Promise<Versioned<T> | undefined> {
    const item = await this.table.get(key);
    const record = item && this.decode(item);
    if (record instanceof UnreadableItemError) throw record;
    return record;
  }

  async getMany(keys: ItemKey[]): Promise<Listing<T>> {
    return this.decodeAll(keys.length === 0 ? [] : await this.table.getMany(keys));
  }

  async list(query: ItemQuery, isWanted: (key: ItemKey) => boolean = () => true): Promise<Listing<T>> {
    return this.decodeAll((await this.table.query(query)).filter(isWanted));
  }

  /** Rejects with ConflictError if the item is no longer at `revision`. */
  async save(value: T, revision: number | 'any', keepUntil?: number): Promise<Versioned<T>> {
    const key = this.kind.key(value);
    const next = revision === 'any' ? 1 : revision + 1;
    await this.table.put(
      {
        ...key,
        format: FORMAT,
        revision: next,
        ...(this.kind.isOpen?.(value) && { open: key.sk }),
        ...(keepUntil !== undefined && { expiresAt: Math.ceil(keepUntil / SECOND) }),
        body: value,
      },
      revision,
    );
    return { value, revision: next };
  }

  async remove({ value, revision }: Versioned<T>): Promise<void> {
    await this.table.delete(this.kind.key(value), revision);
  }

  private decodeAll(items: StoredItem[]): Listing<T> {
    const listing: Listing<T> = { records: [], unreadable: [] };
    for (const item of items) {
      const record = this.decode(item);
      if (record instanceof UnreadableItemError) listing.unreadable.push(record);
      else listing.records.push(record);
    }
    return listing;
  }

  private validate(body: unknown): z.ZodSafeParseResult<T> {
    const { schema } = this.kind;
    if (typeof body !== 'object' || body === null) return schema.safeParse(body);
    const known = validated.get(body);
    if (known?.schema === schema) return known.result as z.ZodSafeParseResult<T>;
    const result = schema.safeParse(body);
    validated.set(body, { schema, result });
    return result;
  }

  private decode({ pk, sk, format, revision, body }: StoredItem): Versioned<T> | UnreadableItemError {
    const unreadable = (why: string) => new UnreadableItemError({ pk, sk }, why);
    if (format !== FORMAT)
      return unreadable(`its format is ${JSON.stringify(format)}, and this release reads ${FORMAT}`);
    if (typeof revision !== 'number') return unreadable('it has no revision');
    const parsed = this.validate(body);
    return parsed.success
      ? { value: { ...parsed.data }, revision }
      : unreadable(z.prettifyError(parsed.error).replace(/\s+/g, ' '));
  }
}
