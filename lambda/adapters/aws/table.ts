import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, type ConditionalCheckFailedException } from '@aws-sdk/client-dynamodb';
import * as dynamo from '@aws-sdk/lib-dynamodb';
import { ConflictError, ServiceError } from '../../core/util/errors.js';
import type { ItemKey, ItemQuery, StoredItem, Table } from '../../core/model/ports.js';
import { call, clientConfig, errorCode, isThrottling, required, send } from './call.js';
import type { ClientOptions, SendOptions } from './call.js';
import { allPages, inChunks } from './paging.js';

const MAX_BATCH_KEYS = 100;
const UNPROCESSED_DELAYS = [50, 100, 200, 400, 800, 1600];
const THROTTLED_DELAY = 250;

type Row = Record<string, unknown>;

const nameOf = ({ pk, sk }: ItemKey): string => JSON.stringify([pk, sk]);

function toItem(row: Row): StoredItem {
  delete row.writeId;
  return row as StoredItem;
}

/** When a reply is lost the SDK sends the write again, which with its `writeId` does not then lose to itself. */
function atRevision(expected: number, writeId?: string) {
  const values = { ...(expected !== 0 && { ':expected': expected }), ...(writeId && { ':writeId': writeId }) };
  const condition = expected === 0 ? 'attribute_not_exists(pk)' : 'revision = :expected';
  return {
    ConditionExpression: writeId ? `${condition} OR writeId = :writeId` : condition,
    ExpressionAttributeValues: expected !== 0 || writeId ? values : undefined,
  };
}

function keyCondition({ pk, prefix, from, openOnly }: ItemQuery): Omit<dynamo.QueryCommandInput, 'TableName'> {
  const bound = prefix ?? from;
  const range = prefix === undefined ? 'sk >= :bound' : 'begins_with(sk, :bound)';
  return {
    KeyConditionExpression: bound ? `pk = :pk AND ${range}` : 'pk = :pk',
    ExpressionAttributeValues: { ':pk': pk, ...(bound && { ':bound': bound }) },
    ...(openOnly && { IndexName: 'open' }),
  };
}

function failedCondition(error: unknown): ConditionalCheckFailedException | undefined {
  if (errorCode(error) !== 'ConditionalCheckFailedException') return undefined;
  return (error as ServiceError).cause as ConditionalCheckFailedException;
}

function conflict({ pk, sk }: ItemKey, expected: number | 'any'): ConflictError {
  return new ConflictError(`item ${pk} / ${sk} is no longer at revision ${expected}`);
}

/**
 * A cluster's items share one partition, which a burst fills to its limit. The SDK's three attempts would then often
 * end the pass before its alerts, so this goes on until the call's time is up.
 */
function callWhileThrottled<T>(action: string, ask: (options: SendOptions) => Promise<T>): Promise<T> {
  return call(action, async (options) => {
    for (;;) {
      try {
        return await ask(options);
      } catch (error) {
        if (!isThrottling(error)) throw error;
        await sleep(THROTTLED_DELAY, undefined, { signal: options.abortSignal });
      }
    }
  });
}

export function createTable(TableName: string, clientOptions?: ClientOptions): Table {
  const client = dynamo.DynamoDBDocumentClient.from(new DynamoDBClient(clientConfig(clientOptions)), {
    marshallOptions: { removeUndefinedValues: true },
    // By default an outsized number throws, and one damaged item would hide its whole partition.
    unmarshallOptions: { wrapNumbers: Number },
  });

  async function getBatch(keys: ItemKey[]): Promise<StoredItem[]> {
    const action = 'dynamodb:BatchGetItem';
    const items: StoredItem[] = [];
    let Keys: Row[] = keys.map(({ pk, sk }) => ({ pk, sk }));
    for (const delay of [0, ...UNPROCESSED_DELAYS]) {
      if (delay > 0) await sleep(delay);
      const command = new dynamo.BatchGetCommand({ RequestItems: { [TableName]: { Keys, ConsistentRead: true } } });
      const { Responses, UnprocessedKeys } = await send(client, action, command);
      items.push(...(required(action, 'items', Responses)[TableName] ?? []).map(toItem));
      Keys = UnprocessedKeys?.[TableName]?.Keys ?? [];
      if (Keys.length === 0) return items;
    }
    throw new ServiceError(action, 'throttled', `${Keys.length} keys were still unprocessed after several tries`);
  }

  return {
    async get({ pk, sk }) {
      const command = new dynamo.GetCommand({ TableName, Key: { pk, sk }, ConsistentRead: true });
      const { Item } = await send(client, 'dynamodb:GetItem', command);
      return Item && toItem(Item);
    },

    async getMany(keys) {
      // DynamoDB refuses a repeated key, and answers in any order.
      const wanted = new Map(keys.map((key) => [nameOf(key), key]));
      const items = await inChunks([...wanted.values()], MAX_BATCH_KEYS, getBatch);
      const found = new Map(items.map((item) => [nameOf(item), item]));
      return [...wanted.keys()].flatMap((name) => found.get(name) ?? []);
    },

    query(query) {
      const action = 'dynamodb:Query';
      return allPages<StoredItem, Row>(action, async (ExclusiveStartKey) => {
        const input = { TableName, ...keyCondition(query), ConsistentRead: true, ExclusiveStartKey };
        const page = await callWhileThrottled(action, (options) =>
          client.send(new dynamo.QueryCommand(input), options),
        );
        return { items: required(action, 'items', page.Items).map(toItem), next: page.LastEvaluatedKey };
      });
    },

    async put(item, expected) {
      const writeId = randomUUID();
      const input = { TableName, Item: { ...item, writeId }, ...(expected !== 'any' && atRevision(expected, writeId)) };
      try {
        await callWhileThrottled('dynamodb:PutItem', (options) => client.send(new dynamo.PutCommand(input), options));
      } catch (error) {
        throw failedCondition(error) ? conflict(item, expected) : error;
      }
    },

    async delete({ pk, sk }, expected) {
      const input = { TableName, Key: { pk, sk }, ...atRevision(expected) };
      const command = new dynamo.DeleteCommand({ ...input, ReturnValuesOnConditionCheckFailure: 'ALL_OLD' });
      try {
        await send(client, 'dynamodb:DeleteItem', command);
      } catch (error) {
        const failure = failedCondition(error);
        if (!failure) throw error;
        const goneAfterOwnAttempt = (failure.$metadata.attempts ?? 1) > 1 && failure.Item === undefined;
        if (!goneAfterOwnAttempt) throw conflict({ pk, sk }, expected);
      }
    },
  };
}
