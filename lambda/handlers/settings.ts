// How the stack tells each function what it needs. The stack has validated it all, and ships with this very code.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { QueueUrls } from '../adapters/deployment.js';
import type { Destination, ReconcilerSettings } from '../core/config/config.js';

export const SETTINGS_VARIABLE = 'JOINWATCH_SETTINGS';
/** Beside the code, for settings too large for Lambda's environment. */
export const SETTINGS_FILE = 'settings.json';

interface Common {
  /** The installation's name, which sets its metrics apart from another's. */
  stack: string;
  table: string;
}

export interface HandlerSettings {
  intake: Common & { queue: QueueUrls };
  reconciler: Common & {
    bucket: string;
    document: string;
    alertQueueUrl: string;
    /** How many the stack watches, which share the EC2 request quota. */
    clusters: number;
    /** The reader function's name, for a private API. */
    reader?: string;
    core: ReconcilerSettings;
  };
  notifier: Common & { queue: QueueUrls; topicArn: string; destinations: Destination[] };
  reader: Record<string, never>;
}

export type HandlerName = keyof HandlerSettings;

/** In the file, stands for a string that only the deployment knows: this one of the variable's list. */
export interface Deferred {
  $deferred: number;
}

/** The variable holds the settings themselves, or else the list of the strings that the file defers. */
export function readSettings<Name extends HandlerName>(name: Name): HandlerSettings[Name] {
  const text = process.env[SETTINGS_VARIABLE];
  if (!text) throw new Error(`${SETTINGS_VARIABLE} is not set: deploy the ${name} with the JoinWatch construct`);
  const given = JSON.parse(text) as HandlerSettings[Name] | string[];
  if (!Array.isArray(given)) return given;
  const file = readFileSync(join(process.env.LAMBDA_TASK_ROOT ?? '.', SETTINGS_FILE), 'utf8');
  return JSON.parse(file, (_key, value: unknown) =>
    isDeferred(value) ? given[value.$deferred] : value,
  ) as HandlerSettings[Name];
}

function isDeferred(value: unknown): value is Deferred {
  return typeof (value as Partial<Deferred> | null)?.$deferred === 'number';
}
