import type { Config } from '../core/config/config.js';
import { parseConfig } from '../core/config/parse.js';
import { parseDocument } from './documents/syntax.js';
import { readText } from './documents/text.js';

/** A YAML or JSON file's content, however an editor saved it. Throws an InputError that names the file. */
export function readDocument(path: string): unknown {
  return parseDocument(readText(path), path);
}

export function loadConfig(path: string): Config {
  return parseConfig(readDocument(path), path);
}
