import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../lambda/core/util/errors.js';

/** Gives a function that saves content under a name, in a folder that lasts as long as the test file. */
export function scratchFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-config-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (content, name = 'joinwatch.yaml') => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}

export function refusalOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  throw new Error('The input was accepted.');
}
