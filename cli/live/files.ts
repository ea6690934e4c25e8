// The files that commands write. None replaces a file that the user did not mean to lose.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { InputError } from '../../lambda/core/util/errors.js';
import { renderReport } from '../../lambda/core/report/html.js';
import type { Report } from '../../lambda/core/report/report.js';
import { reasonFor } from '../../lambda/adapters/documents/file-errors.js';
import { readChunks } from '../input/disk.js';
import { progress } from '../terminal.js';

export function alreadyThere(path: string): InputError {
  return new InputError(`${path} exists. Give --force to replace it, or another name with --output.`);
}

export function saveFile(path: string, text: string, overwrite: boolean | undefined): void {
  try {
    writeFileSync(path, text, { flag: overwrite ? 'w' : 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw alreadyThere(path);
    throw new InputError(`cannot write ${path}: ${reasonFor(error)}`, { cause: error });
  }
  progress(`Wrote ${path}`);
}

/** Refuses a bad `--html` at once, before the slow work. */
export function reportWriter(path: string | undefined): ((report: Report) => void) | undefined {
  if (path === undefined) return undefined;
  refuseToOverwriteLog(path);
  return (report) => saveFile(path, renderReport(report), true);
}

/** `--html *.log`, with the page's name forgotten, would otherwise destroy the first log. */
export function refuseToOverwriteLog(path: string): void {
  if (!existsSync(path) || !statSync(path).isFile() || /\.html?$/i.test(path)) return;
  const [start] = readChunks(path);
  if (!start || start.toString('latin1', 0, 15) === '<!doctype html>') return;
  throw new InputError(`--html would overwrite ${path}, which is no report. Give another name, such as report.html.`);
}
