// DynamoDB and S3 in memory. `joinwatch replay` runs on these, under the same port tests as the real ones.
import { once } from 'es-toolkit';
import { ConflictError, ServiceError } from '../../lambda/core/util/errors.js';
import type { EvidenceStore, ItemKey, ItemQuery, NewItem, StoredItem, Table } from '../../lambda/core/model/ports.js';

type Request = (action: string, requests?: number) => Promise<void>;

const MAX_ITEM_BYTES = 400 * 1024;
const PAGE_BYTES = 1024 * 1024;
const KEYS_PER_BATCH = 100;
const WRITE_UNIT = 1024;
const READ_UNIT = 4096;

interface Entry {
  sk: string;
  revision: number;
  isOpen: boolean;
  /** A copy of what was written, made only if it is read. */
  item: () => StoredItem;
  /** Of its JSON, which is a little more than DynamoDB counts. */
  bytes: number;
}

export class MemoryTable implements Table {
  /** What on-demand DynamoDB would bill, the index included. */
  readonly usage = { readUnits: 0, writeUnits: 0, largestItemBytes: 0 };
  onPut: (item: NewItem) => void = () => undefined;
  private readonly partitions = new Map<string, Map<string, Entry>>();

  constructor(private readonly request: Request) {}

  get items(): StoredItem[] {
    return [...this.partitions.values()].flatMap((partition) => [...partition.values()].map(({ item }) => item()));
  }

  async get(key: ItemKey): Promise<StoredItem | undefined> {
    await this.request('dynamodb:GetItem');
    return this.read(key);
  }

  async getMany(keys: ItemKey[]): Promise<StoredItem[]> {
    await this.request('dynamodb:BatchGetItem', Math.ceil(keys.length / KEYS_PER_BATCH));
    return [...new Set(keys.flatMap((key) => this.read(key) ?? []))];
  }

  async query({ pk, prefix = '', from = '', openOnly }: ItemQuery): Promise<StoredItem[]> {
    const matches = ({ sk, isOpen }: Entry) => (isOpen || !openOnly) && sk.startsWith(prefix) && sk >= from;
    const entries = [...this.partition(pk).values()].filter(matches);
    const bytes = entries.reduce((sum, entry) => sum + entry.bytes, 0);
    await this.request('dynamodb:Query', Math.max(1, Math.ceil(bytes / PAGE_BYTES)));
    this.usage.readUnits += Math.max(1, Math.ceil(bytes / READ_UNIT));
    return entries.sort((a, b) => (a.sk < b.sk ? -1 : 1)).map(({ item }) => item());
  }

  async put(item: NewItem, expected: number | 'any'): Promise<void> {
    await this.request('dynamodb:PutItem');
    const json = JSON.stringify(item);
    const { sk, revision, open } = item;
    const copy = once(() => JSON.parse(json) as StoredItem);
    const entry = { sk, revision, isOpen: open !== undefined, item: copy, bytes: Buffer.byteLength(json) };
    if (entry.bytes > MAX_ITEM_BYTES)
      throw new ServiceError('dynamodb:PutItem', 'refused', 'Item size has exceeded the maximum allowed size');
    this.write(item, expected, entry);
    this.onPut(item);
  }

  async delete(key: ItemKey, expected: number): Promise<void> {
    await this.request('dynamodb:DeleteItem');
    this.write(key, expected, undefined);
  }

  private read({ pk, sk }: ItemKey): StoredItem | undefined {
    const entry = this.partition(pk).get(sk);
    this.usage.readUnits += Math.ceil((entry?.bytes ?? 1) / READ_UNIT);
    return entry?.item();
  }

  private write({ pk, sk }: ItemKey, expected: number | 'any', entry: Entry | undefined): void {
    const partition = this.partition(pk);
    const old = partition.get(sk);
    const holds = expected === 'any' || (expected === 0 ? old === undefined : old?.revision === expected);
    if (!holds) throw new ConflictError(`item ${pk} / ${sk} has changed`);
    if (entry) partition.set(sk, entry);
    else partition.delete(sk);

    const bytes = Math.max(old?.bytes ?? 0, entry?.bytes ?? 0);
    const isIndexed = old?.isOpen || entry?.isOpen;
    this.usage.writeUnits += Math.ceil(bytes / WRITE_UNIT) * (isIndexed ? 2 : 1);
    this.usage.largestItemBytes = Math.max(this.usage.largestItemBytes, bytes);
  }

  private partition(pk: string): Map<string, Entry> {
    const partition = this.partitions.get(pk) ?? new Map<string, Entry>();
    this.partitions.set(pk, partition);
    return partition;
  }
}

export class MemoryBucket implements EvidenceStore {
  readonly objects = new Map<string, string>();

  constructor(private readonly request: Request) {}

  async put(key: string, text: string): Promise<void> {
    await this.request('s3:PutObject');
    this.objects.set(key, text);
  }

  async get(key: string): Promise<string | undefined> {
    await this.request('s3:GetObject');
    return this.objects.get(key);
  }

  locate(key: string): { uri: string; consoleUrl: string } {
    return {
      uri: `s3://joinwatch-evidence/${key}`,
      consoleUrl: `https://console.aws.amazon.com/s3/object/joinwatch-evidence?prefix=${key}`,
    };
  }
}
