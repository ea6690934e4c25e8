// Small files that people write: the configuration, and scenarios with their logs.
import { closeSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Config } from '../core/config/config.js';
import { parseConfig } from '../core/config/parse.js';
import { InputError } from '../core/util/errors.js';
import { reasonFor } from './documents/file-errors.js';
import { parseDocument } from './documents/syntax.js';

const MAX_BYTES = 2 * 2 ** 20;

/** Reads rather than asks for the size, since a pipe has none. */
export function readText(path: string): string {
  const buffer = Buffer.allocUnsafe(MAX_BYTES + 1);
  let length = 0;
  let descriptor;
  try {
    descriptor = openSync(path, 'r');
    for (let count; (count = readSync(descriptor, buffer, length, buffer.length - length, null));) length += count;
  } catch (error) {
    throw new InputError(`${path}: ${reasonFor(error)}.`, { cause: error });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  if (length > MAX_BYTES) throw new InputError(`${path}: the file is over the limit of 2 MiB.`);
  return legacyHookDecode(buffer.subarray(0, length));
}

/** A YAML or JSON file's content. Throws an InputError that names the file. */
export function readDocument(path: string): unknown {
  return parseDocument(readText(path), path);
}

export function loadConfig(path: string): Config {
  return parseConfig(readDocument(path), path);
}
