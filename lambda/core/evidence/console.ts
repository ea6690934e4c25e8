// EC2 keeps only the last 64 KB of a console, so we piece our readings together.
import type { OtherCloud } from '../diagnosis/setup.js';
import type { Instance } from '../model/ec2.js';
import type { Compute } from '../model/ports.js';
import { attempt } from '../util/errors.js';
import { Redactor } from '../util/redact.js';
import { failedSource, nothingFrom, type Collected } from './host-logs.js';

const MAX_LENGTH = 256 * 1024;
const OVERLAP_LINES = 3;
/** A reading that is well short of the 64 KB has lost nothing. */
const WHOLE_CONSOLE = 48 * 1024;

export const consoleKey = (cluster: string, instanceId: string): string => `${cluster}/${instanceId}/console.log`;

/** The snapshot may hold the start of a long boot, or the end of an instance that no longer runs. */
export async function readConsole(
  compute: Compute,
  { id, state }: Instance,
  saved: string[],
  redactor: Redactor,
  cloud?: OtherCloud,
): Promise<Collected> {
  if (cloud === 'hetzner')
    return nothingFrom('console', 'Hetzner shows it only as a screen.', `Run \`hcloud server request-console ${id}\`.`);
  const latest = await attempt(compute.consoleOutput(id, 'latest'));
  const isWhole = typeof latest === 'string' && latest.length < WHOLE_CONSOLE && state === 'running';
  const snapshot = isWhole || cloud ? '' : await attempt(compute.consoleOutput(id, 'snapshot'));
  const text = mergeConsoles(
    [snapshot, ...saved, latest].filter((reading) => typeof reading === 'string'),
    redactor,
  );
  const sources = text.trim() === '' ? [] : [{ name: 'console', text }];
  const show = cloud ? 'openstack console log show' : 'aws ec2 get-console-output --latest --instance-id';
  const byHand = `Run \`${show} ${id} | joinwatch diagnose -\`.`;
  if (latest instanceof Error) return { ...failedSource('console', latest, byHand), sources };
  if (sources.length > 0) return { sources, gaps: [], worthRetrying: false };
  const lag = cloud ? '' : '; on older instance types it can lag by 20 minutes';
  return nothingFrom('console', `The console output is empty${lag}.`, byHand);
}

/** One redacted log from overlapping readings, oldest first. Kept apart, an early error would miss its later recovery. */
export function mergeConsoles(readings: string[], redactor = new Redactor()): string {
  const texts = readings.map((reading) => reading.replaceAll('\r', ''));
  for (const text of texts) {
    redactor.learn(text);
    for (const stored of texts) if (stored !== text) redactor.learnMasked(stored, text);
  }
  const merged = texts.map((text) => redactor.redact(text)).reduce(append, '');
  if (merged.length <= MAX_LENGTH) return merged;
  const head = merged.slice(0, merged.lastIndexOf('\n', MAX_LENGTH / 2) + 1);
  return head + merged.slice(merged.indexOf('\n', merged.length - MAX_LENGTH / 2) + 1);
}

function append(older: string, newer: string): string {
  if (older.includes(newer)) return older;
  if (newer.includes(older)) return newer;
  // The newer reading may begin in the middle of a line, so its overlap is sought from its second.
  const body = newer.slice(newer.indexOf('\n') + 1);
  const opening = body.split('\n', OVERLAP_LINES).join('\n');
  const at = opening.trim() === '' ? -1 : older.indexOf(opening);
  if (at < 0) return older.endsWith('\n') ? older + newer : `${older}\n${newer}`;
  return older.length - at > body.length ? older : older.slice(0, at) + body;
}
