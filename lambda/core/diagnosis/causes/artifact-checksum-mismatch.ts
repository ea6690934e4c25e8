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
  steps: [
    'Hash it from another machine, and compare with the published and the configured hash: `curl -fsSL {url} | sha256sum`',
    'If the configured hash is not the published one, update it with the version.',
    'If only this machine gets other bytes, purge the mirror, proxy or cache on its way, or replace the machine.',
  ],
  signatures: [
    ...proof(
      { except: EMPTY_FILE_HASH },
      [
        /downloaded from "\S+" but hash did not match expected|== .{0,200}corrupted[;,] \w+ \S+ doesn't match expected|== (?:Hash validation of .{0,300}failed|Failed to validate (?:decompressed )?hash)/,
        'downloaded from "https://files.example.com/runc" but hash did not match expected "sha256:88bb"',
        "== File nodeup is corrupted; hash 77aa doesn't match expected 88bb ==",
        '== Failed to validate decompressed hash for https://files.example.com/nodeup.xz ==',
      ],
      [
        /The checksum for \S+ did not match|WARNING: \d+ computed checksums? did NOT match|Download sha256 does not match/,
        'fatal: [worker-1]: FAILED! => {"msg": "The checksum for /tmp/kubelet did not match 88bb; it was 77aa."}',
        'sha256sum: WARNING: 1 computed checksum did NOT match',
        '[ERROR]  Download sha256 does not match 88bb, got 77aa',
      ],
      [
        /(?:Failed to fetch \S+ )?(?:Hash Sum mismatch$|File has unexpected size \(\d)|hash verification failed \(calculated/,
        'E: Failed to fetch http://deb.example.com/pool/socat.deb  Hash Sum mismatch',
        'ignition[600]: error creating /opt/bin/kubelet: hash verification failed (calculated 77aa but expected 88bb)',
      ],
    ),
    ...sign(
      { except: /e3b0c442|da39a3ee|config hash|CA hash|etcd|snap|checkpoint|\bwal\b|EXT4|XFS|ACPI|kernel/i },
      [
        /(?:checksum|sha256(?:sum)?|sha512|digest) (?:mismatch|(?:does not|doesn't|did not) match|verification failed|validation failed)(?:[:.,!]| for |$)/,
        'ERROR: checksum mismatch for kubelet',
      ],
      [
        /Package does not match (?:intended download|checksum)|Downloading successful, but checksum doesn't match|unexpected commit digest \S+ expected/,
        'https://rpm.example.com/socat.rpm: [Errno -1] Package does not match intended download.',
        "[MIRROR] socat.rpm: Downloading successful, but checksum doesn't match. Calculated: 77aa(sha256)",
        'failed commit on ref "layer-sha256:88bb": unexpected commit digest sha256:77aa, expected sha256:88bb',
      ],
    ),
    // nodeup says this of whatever is in its cache, before it downloads.
    ...hint({ except: EMPTY_FILE_HASH, wrapper: true }, [
      /Hash did not match for "/,
      'files.go:136] Hash did not match for "/var/cache/nodeup/kubelet": actual=sha256:77aa vs expected=sha256:88bb',
    ]),
  ],
};
