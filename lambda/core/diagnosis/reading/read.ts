// What one line says, whatever stands around it.
import { hashOf, narrowed } from '../../util/bytes.js';
import { DEFINITIONS } from '../catalogue.js';
import { SIGN, type Conditions, type Signature } from '../definition.js';
import { MARKS, NODE_NAME_PATTERNS, type Mark } from '../marks.js';
import { ALARMING, BYSTANDERS, HARMLESS, SYMPTOMS, TROUBLING } from '../noise.js';
import { FAILURES, type Failure } from '../transport/failures.js';
import { GUESSES, TABLE } from '../transport/table.js';
import { targetOf, type Target } from '../transport/targets.js';
import { indexKeywords, type KeywordIndex } from './keywords.js';
import { isMention, isScriptText } from './mentions.js';
import { matchText, parseEntry, shapeOf, textOf, withoutIds, type Entry, type Text } from './normalise.js';

/** A reason to believe in a cause. The same reason is always the same object. */
export interface Signal extends Omit<Signature, 'pattern' | 'examples'> {
  cause: string;
  pattern?: RegExp;
  /** It comes from the table of failed requests. */
  request?: boolean;
}

export interface Reading {
  signals: Signal[];
  marks: Mark[];
  /** What the first of its marks to open a boot, and the first to head a section, say. */
  opens?: Mark['opens'];
  heading?: Mark['name'];
  nodeName?: string;
  /** It tells how a request failed. */
  failed?: boolean;
  /** A failed request that does not say who was asked; the lines before it may. */
  orphan?: { failure: Failure; text: Text; target: Target };
  /** 0 for an ordinary line, 1 for a known symptom, 2 for an error, 3 for a fatal one. */
  suspicion: number;
  /** Known to be harmless, and so no part of a wrapped line before it. */
  harmless?: boolean;
  /** Lines of one shape are folded together. */
  shape: string;
  program: string;
  structured: boolean;
}

/** A pattern, and the one thing that a match of it tells. With none, it names the Node. */
interface Rule {
  pattern: RegExp;
  order: number;
  signal?: Signal;
  mark?: Mark;
  failure?: Failure;
  suspicion?: number;
}

const REQUEST = /:\/\/|[a-z\d]:\d{2,5}\b(?![:.]\d)(?<!\d\d:\d\d)|error|failed|unable|download/i;
/** curl and wget fetch a file, even from an AWS host name, unless they ask one of these. */
const SERVICES: Target[] = [
  'imds',
  'instance-role',
  'kubernetes-api',
  'local-api',
  'join-endpoint',
  'service-address',
  'bystander',
];

let rules: KeywordIndex<Rule> | undefined;
const cellSignals = new Map<string, Signal>();

function indexRules(): KeywordIndex<Rule> {
  const all: Omit<Rule, 'order'>[] = [
    ...DEFINITIONS.flatMap(({ id, signatures }) =>
      signatures.map((signature) => ({ pattern: signature.pattern, signal: { ...signature, cause: id } })),
    ),
    ...MARKS.flatMap((mark) => mark.patterns.map((pattern) => ({ pattern, mark }))),
    ...FAILURES.map((failure) => ({ pattern: failure.pattern, failure })),
    ...NODE_NAME_PATTERNS.map((pattern) => ({ pattern })),
    { pattern: ALARMING, suspicion: 3 },
    { pattern: SYMPTOMS, suspicion: 1 },
    { pattern: TROUBLING, suspicion: 2 },
  ];
  // Objects that all have the same fields are read faster.
  return indexKeywords(
    all.map(({ pattern, signal, mark, failure, suspicion }, order) => ({
      pattern,
      order,
      signal,
      mark,
      failure,
      suspicion,
    })),
  );
}

function applies({ except, with: also }: Pick<Conditions, 'except' | 'with'>, { full, message }: Text): boolean {
  return !except?.test(full) && (!also || also.test(full) || also.test(message));
}

/** A target that is not `certain`, being taken from other lines, is short of proof. */
export function signalFor(target: Target, failure: Failure, text: Text, certain: boolean): Signal | undefined {
  const rows = target === 'unnamed' ? [TABLE.unnamed, ...GUESSES] : [TABLE[target]];
  const cells = rows.map((row) => row[failure.kind]);
  const cell = cells.find((candidate) => candidate && applies(candidate, text));
  if (!cell) return undefined;
  const weight = !certain && cell.weight > SIGN ? SIGN : cell.weight;
  const key = `${target} ${failure.kind} ${cells.indexOf(cell)} ${weight}`;
  const signal = cellSignals.get(key) ?? { ...cell, weight, pattern: failure.pattern, request: true };
  cellSignals.set(key, signal);
  return signal;
}

/** The program's name is left out of the message, and must not hide what anchored patterns look for. */
function targetIn({ message, full }: Text): Target {
  const target = targetOf(full);
  return target === 'unnamed' && message !== full ? targetOf(message) : target;
}

/** Whom a line shows being asked, for the sake of a later failure that says only that it came from `client`. */
export function requestIn(line: string, client: Target): Target | undefined {
  const target = REQUEST.test(line) ? targetIn(textOf(parseEntry(line))) : 'unnamed';
  if (target === 'unnamed' && !(client === 'http-client' && line.includes('://'))) return undefined;
  if (target === 'http-client' && !line.includes('://')) return undefined;
  return client === 'http-client' && !SERVICES.includes(target) ? 'artifact' : target;
}

/** With every field, since objects that all have the same ones are read faster. */
function blankReading(program: string, structured: boolean): Reading {
  return {
    signals: [],
    marks: [],
    opens: undefined,
    heading: undefined,
    nodeName: undefined,
    failed: false,
    orphan: undefined,
    suspicion: 0,
    harmless: false,
    shape: '',
    program,
    structured,
  };
}

function interpret(entry: Entry, index: KeywordIndex<Rule>): Reading | null {
  const { program, structured } = entry;
  const text = textOf(entry);
  const candidates = index.candidates(text.full);
  if (candidates.size === 0 || isScriptText(text)) return null;
  const reading = blankReading(program, structured);
  let failure: Failure | undefined;
  for (const rule of Array.from(candidates).sort((a, b) => a.order - b.order)) {
    if ((rule.failure && failure) || (rule.suspicion && reading.suspicion > 0)) continue;
    const match = matchText(rule.pattern, text);
    if (!match || ((rule.signal || rule.failure || rule.mark) && isMention(match, text, rule.mark))) continue;
    if (rule.signal) {
      if (applies(rule.signal, text)) reading.signals.push(rule.signal);
    } else if (rule.mark) {
      if (!applies(rule.mark, text) || reading.marks.includes(rule.mark)) continue;
      reading.marks.push(rule.mark);
      reading.opens ??= rule.mark.opens;
      if (rule.mark.heading) reading.heading ??= rule.mark.name;
    } else if (rule.failure) failure = rule.failure;
    else if (rule.suspicion) reading.suspicion = rule.suspicion;
    else reading.nodeName ??= match.groups?.node;
  }
  if (!failure && reading.signals.length === 0 && reading.suspicion === 0) return reading;
  if (BYSTANDERS.test(text.full) || HARMLESS.test(text.message))
    return Object.assign(reading, { signals: [], suspicion: 0, harmless: true });

  reading.shape = shapeOf(text.message);
  reading.failed = failure !== undefined && failure.kind !== 'unspecified';
  const [exclusive] = reading.signals
    .filter((signal) => signal.exclusive && !signal.needs)
    .sort((a, b) => b.weight - a.weight);
  if (exclusive) reading.signals = reading.signals.filter(({ cause }) => cause === exclusive.cause);
  else if (failure) {
    const target = targetIn(text);
    const signal = signalFor(target, failure, text, true);
    const isOrphan = target === 'http-client' || (target === 'unnamed' && !structured);
    if (isOrphan && failure.kind !== 'unspecified') reading.orphan = { failure, text, target };
    else if (signal) reading.signals.push(signal);
  }
  return reading;
}

export const ruleIndex = (): KeywordIndex<Rule> => (rules ??= indexRules());

/** Null for a line that says nothing of interest, as most do. `hasKeyword` saves the search if it has been made. */
export type Read = (line: string, hasKeyword?: boolean) => Reading | null;

/** Remembers exactly the text that was read, so the cache cannot change a result. Each diagnosis has its own. */
export function lineReader(cacheSize: number): Read {
  const index = ruleIndex();
  const cache = new Map<number, { key: string; reading: Reading | null }>();
  return (line, hasKeyword = index.hasKeyword(line)) => {
    if (!hasKeyword) return null;
    const entry = parseEntry(line);
    const key = `${entry.program}${entry.structured ? '!' : ':'}${withoutIds(entry.body)}`;
    const hash = hashOf(key);
    const cached = cache.get(hash);
    if (cached?.key === key) return cached.reading;
    // Read from the key, which is a copy: a slice of the line would keep its whole chunk in memory.
    const copy = narrowed(key);
    const [program, body] = [copy.slice(0, entry.program.length), copy.slice(entry.program.length + 1)];
    const reading = interpret({ program, body, structured: entry.structured }, index);
    if (cache.size >= cacheSize) cache.clear();
    if (cacheSize > 0) cache.set(hash, { key: copy, reading });
    return reading;
  };
}
