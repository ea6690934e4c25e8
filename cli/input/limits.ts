import { InputError } from '../../lambda/core/util/errors.js';

export const MIB = 1024 * 1024;

export const LIMITS = {
  unpackedBytes: 1024 * MIB,
  members: 10_000,
  /** Each machine's diagnosis goes through the lines that all share. */
  hosts: 250,
  archiveDepth: 2,
  /** A zip's index is at its end, so one that is not a file on disk has to be held in memory. */
  heldZipBytes: 128 * MIB,
  /** A JSON document that wraps logs is parsed whole. */
  documentCharacters: 64 * MIB,
};

export class LimitError extends InputError {}

/** What is left of the limits, over all the input of one run. */
export class Allowance {
  #bytes = 0;
  #members = 0;

  takeBytes(name: string, count: number): void {
    if ((this.#bytes += count) <= LIMITS.unpackedBytes) return;
    throw new LimitError(
      `${name}: the input is too large: the limit is 1 GiB unpacked. Give only the logs of the boot that failed.`,
    );
  }

  takeMembers(name: string, count = 1): void {
    if ((this.#members += count) <= LIMITS.members) return;
    throw new LimitError(`${name}: too many files: the limit is 10,000 members. Name the logs that matter.`);
  }
}

export function checkDepth(name: string, depth: number): void {
  if (depth <= LIMITS.archiveDepth) return;
  throw new LimitError(`${name}: archives are nested too deep: the limit is two deep. Unpack the outer one first.`);
}
