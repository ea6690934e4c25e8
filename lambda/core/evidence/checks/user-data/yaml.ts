// YAML as libyaml reads it, which is what cloud-init, nodeadm and Talos are built on. JSON is read with it too.
import { attempt } from 'es-toolkit';
import { isCollection, isMap, isNode, isScalar, isSeq, parseAllDocuments, visit } from 'yaml';
import type { Document as Parsed, ErrorCode, Tags, YAMLError } from 'yaml';
import { lineAt, stops, type Document, type Finding, type Part, type Path } from './findings.js';

/** The parser's own messages may quote the text. */
const REASONS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'a tab is used to indent',
  BAD_INDENT: 'the indentation is wrong, or a bracket is never closed',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with a colon lacks quotes',
  MULTILINE_IMPLICIT_KEY: 'a key lacks its colon, or the indentation is wrong',
  MISSING_CHAR: 'a colon, hyphen, comma or closing quote is missing',
  DUPLICATE_KEY: 'a key is repeated',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts no known escape',
  TAG_RESOLVE_FAILED: 'a value that starts with ! lacks quotes',
};
const UNCLOSED = /^Missing closing|^Flow .* sufficiently indented/;
/** As in `[tar, -xf, -]`, which only libyaml takes. */
const LONE_HYPHEN = /([,[] ?)-(?=[,\]])/g;
const MOST_RETRIES = 40;
const LONGEST_RETRIED = 32 * 1024;

const withoutTimestamps = (tags: Tags) => tags.filter((tag) => typeof tag === 'string' || !/timestamp$/.test(tag.tag));

function parse(text: string, uniqueKeys: boolean) {
  const options = { version: '1.1', uniqueKeys, prettyErrors: false, customTags: withoutTimestamps } as const;
  const documents: Parsed[] = parseAllDocuments(text, options);
  const [error] = documents
    .flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')])
    .filter(({ message }) => !message.startsWith('Comments must be separated'))
    .sort((a, b) => a.pos[0] - b.pos[0]);
  return { text, documents, error };
}

/** libyaml lets quotes and brackets go on at any indentation. YAML 1.2 does not, so such lines are moved in. */
function parseLeniently(text: string, uniqueKeys: boolean): ReturnType<typeof parse> {
  const first = parse(text, uniqueKeys);
  let tried = first;
  for (let retry = 0; retry < MOST_RETRIES && text.length < LONGEST_RETRIED; retry++) {
    if (!tried.error || !UNCLOSED.test(tried.error.message)) break;
    const rest = tried.text.slice(tried.error.pos[0]).trimStart();
    if (rest === '') break;
    tried = parse(tried.text.slice(0, -rest.length) + ' '.repeat(40) + rest, uniqueKeys);
  }
  return tried.error ? first : tried;
}

/** The parser notices an open quote or bracket only where it gives up. */
function offsetOf({ pos: [at], code, message }: YAMLError, documents: Parsed[]): number {
  // A line that is indented too far reads as more of the value above it.
  const runOn = documents
    .flatMap(({ errors }) => errors)
    .find((other) => other.code === 'MULTILINE_IMPLICIT_KEY' && other.pos[0] === at);
  if (code === 'BLOCK_AS_IMPLICIT_KEY' && runOn) return runOn.pos[1];
  let opened = at;
  for (const document of UNCLOSED.test(message) ? documents : []) {
    visit(document, (_, node) => {
      const encloses = isCollection(node) ? node.flow : isScalar(node) && node.type?.startsWith('QUOTE');
      const [start = Infinity, , end = 0] = (isNode(node) && node.range) || [];
      if (encloses && start < at && at <= end + 1) opened = start;
    });
  }
  return opened;
}

function offsetOfKey(node: unknown, [key, ...rest]: Path): number | undefined {
  const pair = isMap(node) ? node.items.findLast((item) => isScalar(item.key) && item.key.source === key) : undefined;
  const item = isSeq(node) && typeof key === 'number' ? node.items[key] : undefined;
  const found = pair?.key ?? item;
  return isNode(found) ? (offsetOfKey(pair?.value ?? item, rest) ?? found.range?.[0]) : undefined;
}

/** PyYAML takes a tab only within quotes, a block of text or a comment. */
function strayTab(text: string, documents: Parsed[]): number {
  const characters = text.split('');
  for (const document of documents) {
    visit(document, {
      Scalar: (_, { type, range }) => void (type !== 'PLAIN' && range && characters.fill(' ', range[0], range[1])),
    });
  }
  return characters
    .join('')
    .replace(/(?<!\S)#.*/g, (comment) => ' '.repeat(comment.length))
    .indexOf('\t');
}

/** Talos refuses a repeated key, and Python a stray tab. */
export function readYaml(
  part: Part,
  what: string,
  dialect?: 'python' | 'talos',
): { documents: Document[]; fault?: Finding } {
  const { text, documents, error } = parseLeniently(part.text.replace(LONE_HYPHEN, '$1_'), dialect === 'talos');
  const refuse = (offset: number, reason = 'it cannot be parsed here') => ({
    documents: [],
    fault: stops(part, lineAt(text, offset), `${what} is not valid YAML: ${reason}`, 'Correct the YAML'),
  });
  if (error) return refuse(offsetOf(error, documents), REASONS[error.code]);
  const tab = dialect === 'python' && text.includes('\t') ? strayTab(text, documents) : -1;
  if (tab >= 0) return refuse(tab, 'a tab stands where only spaces may');
  const read: Document[] = [];
  for (const document of documents) {
    const [failure, value] = attempt((): unknown => document.toJS({ maxAliasCount: 1000 }));
    if (failure) return refuse(text.search(/(?<=[:-] +)\*/), 'a value that starts with * names no anchor');
    const start = document.contents?.range?.[0] ?? 0;
    read.push({ part, value, lineOf: (path) => lineAt(text, offsetOfKey(document.contents, path) ?? start) });
  }
  return { documents: read };
}
