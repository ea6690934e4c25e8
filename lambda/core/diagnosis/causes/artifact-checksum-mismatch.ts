import { FAILED_DOWNLOADS } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const EMPTY_FILE_HASH = /e3b0c442|da39a3ee|cf83e135|d41d8cd9/i;

export const artifactChecksumMismatch: CauseDefinition = {
  id: 'artifact-checksum-mismatch',
  stage: 'download',
  title: 'Download has the wrong hash',
  meaning: 'A completed download does not have the expected hash.',
  replace: 'sibling',
  yieldsTo: FAILED_DOWNLOADS,
  summaries: ['{url} was downloaded, but has the wrong hash: {detail}', 'A download has the wrong hash: {detail}'],
  steps: {
    any: [
      'Hash it yourself, and compare with the published and the configured hash: `curl -fsSL {url} | sha256sum`',
      'Update the pinned hash with the version, or purge the mirror or cache that serves other bytes.',
    ],
  },
  signatures: [
    ...proof(
      { except: EMPTY_FILE_HASH },
      /but hash did not match expected|corrupted[;,] \w+ \S+ doesn't match expected|Hash validation of .{0,300}failed/,
      /checksum for .{0,200}(?:did not|does not|doesn't) match|computed checksums? did NOT match|Download sha256 does not match/,
      /Hash Sum mismatch|hash verification failed|Failed to validate (?:decompressed )?hash|File has unexpected size/,
    ),
    ...sign(
      { except: /e3b0c442|da39a3ee|config hash|CA hash|etcd|snap|checkpoint|\bwal\b|EXT4|XFS|ACPI|kernel/i },
      /(?:checksum|sha256(?:sum)?|sha512|sha1sum|digest) (?:mismatch|(?:does not|doesn't|did not) match|verification failed|validation failed)/,
      /checksums? (?:do|did) not match|invalid checksum|does not match (?:the )?(?:expected )?checksum/,
    ),
    // nodeup says this of whatever is in its cache, before it downloads.
    ...hint({ except: EMPTY_FILE_HASH, wrapper: true }, /Hash did not match for/),
    ...sign({ except: EMPTY_FILE_HASH }, /does not match intended download|unexpected commit digest/),
  ],
};
