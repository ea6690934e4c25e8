// What the rules for user data are given, and what they answer.
import { distance } from 'fastest-levenshtein';
import type * as z from 'zod';

export const OPERATING_SYSTEMS = ['al2', 'al2023', 'bottlerocket', 'flatcar', 'ubuntu', 'talos', 'windows'] as const;
export type OperatingSystem = (typeof OPERATING_SYSTEMS)[number];
export const MERGERS = ['eks', 'karpenter', 'none'] as const;

/** Who reads the user data. */
export interface Consumer {
  os: OperatingSystem;
  /** Who adds the cluster's settings to it before a launch. Undefined if that is not known. */
  mergedBy?: (typeof MERGERS)[number];
  /** Flatcar's, such as 3760. */
  release?: number;
  /** Before a launch, a fault counts even if the join would survive it. After one, it would explain nothing. */
  planned?: boolean;
}

/** Finding a line takes a pass over the text, so a document's faults are not followed to their end. */
export const MOST_FINDINGS = 20;

export const isMerged = ({ mergedBy = 'none' }: Partial<Consumer>): boolean => mergedBy !== 'none';

/** The whole of the user data, or one MIME part of it. */
export interface Part {
  type: string;
  text: string;
  /** Where it starts in the user data. */
  line: number;
  /** It was in base64, so its own lines are not the user data's. */
  encoded?: boolean;
}

/** Its text is ours: no key or value is ever copied from the user data. */
export interface Finding {
  /** `unknown` is no fault, but something that could not be checked. */
  weight: 'stops' | 'suspect' | 'unknown';
  line: number;
  detail: string;
  advice: string;
  /** `userdata-invalid`, unless it says otherwise. */
  cause?: string;
}

const finding =
  (weight: Finding['weight']) =>
  (part: Part, line: number, detail: string, advice: string): Finding =>
    part.encoded
      ? { weight, line: part.line, detail: `${detail}, on line ${line} of the encoded part that starts here`, advice }
      : { weight, line: part.line + line - 1, detail, advice };

export const [stops, suspect, unknown] = [finding('stops'), finding('suspect'), finding('unknown')];

/** For a fault in something that the join may not need. */
export const asSuspect = (found: Finding): Finding =>
  found.weight === 'stops' ? { ...found, weight: 'suspect' } : found;

export const lineAt = (text: string, offset: number): number => text.slice(0, Math.max(0, offset)).split('\n').length;

/** User data without a word of its cluster is sound only if something else supplies that. */
export function namesNoCluster(part: Part, { mergedBy }: Consumer, detail: string, advice: string): Finding {
  if (mergedBy === 'none') return { ...stops(part, 1, detail, advice), cause: 'bootstrap-never-ran' };
  const rest = 'which is sound only if Karpenter or a managed node group adds that';
  return unknown(part, 1, `${detail}, ${rest}`, 'Say which with --merged-by karpenter, eks or none');
}

export type Path = PropertyKey[];

/** A parsed YAML, JSON or TOML document. */
export interface Document {
  part: Part;
  value: unknown;
  /** The line of that key, or else of the nearest key above it. */
  lineOf: (path: Path) => number;
}

const KINDS: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

/** A message in the schema continues "must be". */
export function schemaFaults(document: Document, what: string, schema: z.ZodType): Finding[] {
  const error = (issue: z.core.$ZodRawIssue) =>
    issue.code === 'invalid_type' ? (KINDS[issue.expected] ?? issue.expected) : undefined;
  return (schema.safeParse(document.value, { error }).error?.issues ?? [])
    .slice(0, MOST_FINDINGS)
    .map(({ path, message }) => {
      const name = ownPath(schema, path) || 'its top level';
      const detail = `in ${what}, ${name} must be ${message}`;
      return stops(document.part, document.lineOf(path), detail, `Make ${name} ${message}`);
    });
}

/** The path as far as the schema itself spells it: the keys of a record are the user's. */
function ownPath(schema: z.ZodType | undefined, [key, ...rest]: Path, name = ''): string {
  type Inner = { innerType?: z.ZodType; element?: z.ZodType; shape?: Record<PropertyKey, z.ZodType> };
  const { innerType, element, shape } = (schema?.def ?? {}) as Inner;
  if (key === undefined) return name;
  if (innerType) return ownPath(innerType, [key, ...rest], name);
  if (element) return ownPath(element, rest, `${name}[${String(key)}]`);
  return shape ? ownPath(shape[key], rest, `${name}${name && '.'}${String(key)}`) : `each value of ${name}`;
}

/** The known key that this one is a slip for. Lists of keys grow with each release, so a stranger is no fault. */
export function slipFor(key: string, known: readonly string[]): string | undefined {
  const simple = (name: string) => name.toLowerCase().replace(/[-_]/g, '');
  const isNear = (name: string) => distance(simple(key), simple(name)) <= Math.min(2, Math.floor(name.length / 5));
  return known.includes(key) || key.length > 64 ? undefined : known.find(isNear);
}

export function keysAt(value: unknown, path: string[] = []): string[] {
  const found = path.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], value);
  return typeof found === 'object' && found !== null && !Array.isArray(found) ? Object.keys(found) : [];
}

export function misspeltKeys(document: Document, path: string[], known: readonly string[]): Finding[] {
  const slips = keysAt(document.value, path).filter((key) => slipFor(key, known));
  return slips.slice(0, MOST_FINDINGS).map((key) => {
    const meant = slipFor(key, known);
    const detail = `this key is not known, and looks like ${[...path, meant].join('.')} misspelt`;
    return suspect(document.part, document.lineOf([...path, key]), detail, `Spell it ${meant}`);
  });
}
