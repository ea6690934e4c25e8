import { redact } from '../../util/redact.js';
import { printable } from '../../util/printable.js';
import type { Sighting, Tally } from '../reading/ledger.js';
import type { CheckResult, Citation } from '../types.js';
import type { Candidate } from './weigh.js';

const MOST_CITATIONS = 5;
const MOST_CHECKS = 2;
const LONGEST_CITATION = 1000;

/** All text passes through here on its way out, before any of it is cut. */
export function safe(text: string): string {
  return redact(printable(text.replaceAll('\r', ' ')));
}

/** Keeps both ends: an error says where first, and why last. */
export function abridge(text: string, most: number): string {
  if (text.length <= most) return text;
  const head = Math.floor(most * 0.45);
  return `${text.slice(0, head)} … ${text.slice(head + 3 - most)}`;
}

export function cite({ source, line, text }: Sighting, repeats = 1): Citation {
  const citation = { source: safe(source.name), line, text: abridge(safe(text).trim(), LONGEST_CITATION) };
  return repeats > 1 ? { ...citation, repeats } : citation;
}

/** A wrapped line is cited as it stands in the file, unless a secret in it might straddle the pieces. */
function physicalLines(sighting: Sighting): Sighting[] {
  const { pieces, line, text } = sighting;
  if (!pieces || safe(text) !== printable(text)) return [sighting];
  return pieces.map((piece, offset) => ({ ...sighting, line: line + offset, text: piece }));
}

export function citeTallies(tallies: Tally[], most = MOST_CITATIONS): Citation[] {
  const lines = new Map<string, Citation>();
  const add = (sighting: Sighting, repeats: number): void => {
    const place = `${sighting.line} ${sighting.source.name}`;
    if (lines.size < most && !lines.has(place)) lines.set(place, cite(sighting, repeats));
  };
  for (const { first, count } of tallies) {
    if (lines.size === most) break;
    for (const sighting of physicalLines(first)) add(sighting, count);
    if (first.context) add(first.context, 1);
  }
  return [...lines.values()];
}

/** The candidate's own lines, then those that corroborate it, then its checks, numbered as they were listed. */
export function citeCandidate(candidate: Candidate, corroboration: Tally[], allChecks: CheckResult[]): Citation[] {
  const checks = candidate.checks.slice(0, MOST_CHECKS).map((check) => ({
    source: 'checks',
    line: allChecks.indexOf(check) + 1,
    text: abridge(safe(`${check.title}: ${check.detail}`), LONGEST_CITATION),
  }));
  const own = candidate.observations.map(({ tally }) => [...tally.shapes.values()]);
  const leading = own.flatMap((shapes) => shapes.slice(0, 1));
  const tallies = [...leading.slice(0, 3), ...corroboration, ...own.flat()];
  return [...citeTallies(tallies, MOST_CITATIONS - checks.length), ...checks];
}
