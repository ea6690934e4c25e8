// YAML and JSON as people type them. JSON goes through the YAML parser too, which finds its duplicate keys.
import { attempt } from 'es-toolkit';
import { visit as visitJson } from 'jsonc-parser';
import { isScalar, LineCounter, parseAllDocuments, visit, type Document, type Node, type Scalar } from 'yaml';
import { looksLikeCredential, quote } from '../../core/config/wording.js';
import { InputError, messageOf } from '../../core/util/errors.js';

const TAB_WIDTHS = [2, 4, 8];
const MARKDOWN_FENCE = /^(\s*)```\w* *(\n[\s\S]*\n)```\s*$/;
const ENDLESS_NESTING = /(?:[[{]\s*){100}/;
const JSON_START = /^\s*(?:\/[/*]|[{[]\s*["“„/{])/;
const JSON_STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[“„]([^“”"\n]*)[”“"]/g;
const CURLY_QUOTED = /^(?:[“„]([^“”"]*)[”“"]|‘([^‘]*)[’'])$/;
const CURLY_UNCLOSED = /^(?:[“„][^“”"]*|‘[^’']*)$/;

type Refuse = (offset: number, message: string) => never;

/** Quotes are straightened first, or the // of a URL within curly ones would start a comment. */
function plainJson(text: string): string {
  const straight = text.replace(JSON_STRING, (token, curly?: string) => (curly === undefined ? token : `"${curly}"`));
  // The library's own stripComments moves lines, which errors name.
  const plain = straight.split('');
  const blank = (offset: number, length: number): void => {
    for (let at = offset; at < offset + length; at++) if (plain[at] !== '\n') plain[at] = ' ';
  };
  visitJson(straight, { onComment: blank }, { allowTrailingComma: true });
  return plain.join('');
}

function offsetOf(node: Node): number {
  return node.range?.[0] ?? 0;
}

/** To YAML, curly quotes are part of the value. */
function dropCurlyQuotes(scalar: Scalar, refuse: Refuse): void {
  if (scalar.type !== 'PLAIN' || typeof scalar.value !== 'string') return;
  const [, double, single] = CURLY_QUOTED.exec(scalar.value) ?? [];
  if (double?.includes('\\') || CURLY_UNCLOSED.test(scalar.value)) {
    refuse(offsetOf(scalar), 'these curly quotes can be read in more than one way. Expected straight ones.');
  }
  scalar.value = double ?? single ?? scalar.value;
}

function tidy(document: Document, refuse: Refuse): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Value(_, node) {
      anchors.add(node.anchor);
      if (!isScalar(node)) return;
      if (node.source?.includes('\ufffd'))
        refuse(offsetOf(node), 'this value is not valid UTF-8. Save the file as UTF-8.');
      dropCurlyQuotes(node, refuse);
    },
    Alias(_, alias, ancestors) {
      if (!anchors.has(alias.source)) {
        refuse(offsetOf(alias), 'no anchor has this name. A pattern that starts with * needs quotes.');
      }
      if (ancestors.some((node) => 'anchor' in node && node.anchor === alias.source)) {
        refuse(offsetOf(alias), 'this alias is inside its own anchor.');
      }
    },
  });
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) refuse(offsetOf(map), 'expected text as a key. Put it in quotes, or fill in the template.');
        // The merge key `<<` is a symbol.
        if (typeof key.value === 'symbol') continue;
        if (typeof key.value !== 'string') key.value = key.source;
        if (key.value === '__proto__') refuse(offsetOf(key), 'the key "__proto__" is not allowed.');
        if (seen.has(key.value)) refuse(offsetOf(key), `duplicate key ${quote(key.value)}. Expected each key once.`);
        seen.add(key.value);
      }
    },
  });
}

/** Maps become objects that list their keys as written; a plain one would put keys made of digits first. */
function toObjects(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toObjects);
  if (!(value instanceof Map)) return value;
  const entries = [...(value as Map<string, unknown>)];
  const object = Object.fromEntries(entries.map(([key, item]) => [key, toObjects(item)]));
  const keys = entries.map(([key]) => key);
  const inOrder = Object.keys(object).every((key, index) => key === keys[index]);
  return inOrder ? object : new Proxy(object, { ownKeys: () => keys });
}

function adviceFor(line: string): string {
  if (/[“”‘’]/.test(line)) return ' Use straight quotes, not curly ones.';
  if (/^[\s-]*\*/.test(line)) return ' A pattern that starts with * needs quotes.';
  return /^[^"]*".*\\/.test(line) ? ' Double a backslash, or use single quotes.' : '';
}

/** The parser makes an Error for every fault. In a file of nothing else, their stack traces take most of the time. */
function withoutStackTraces<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

function parseYaml(text: string, origin: string): unknown {
  const lineCounter = new LineCounter();
  const refuse: Refuse = (offset, message) => {
    const { line, col } = lineCounter.linePos(offset);
    throw new InputError(`${origin}: line ${line}, column ${col}: ${message}`);
  };
  // Pretty errors quote the line, which may hold a secret.
  const documents = withoutStackTraces(() =>
    parseAllDocuments(text, { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false }),
  );

  const [fault] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (fault) {
    const line = text.split('\n')[lineCounter.linePos(fault.pos[0]).line - 1] ?? '';
    const detail = fault.message.length > 120 || looksLikeCredential(fault.message) ? fault.code : fault.message;
    refuse(fault.pos[0], `not valid YAML or JSON: ${detail.replace(/\.$/, '')}.${adviceFor(line)}`);
  }
  const [document, second] = documents.filter(({ contents }) => !(isScalar(contents) && contents.value === null));
  if (!document) throw new InputError(`${origin}: the file is empty, or holds only comments.`);
  if (second) refuse(second.range[0], 'a second document starts here. Expected one.');

  tidy(document, refuse);
  return toObjects(document.toJS({ mapAsMap: true, maxAliasCount: 1000 }));
}

function expandTabs(text: string, width: number): string {
  return text.replace(/^[ \t]*(?:-[ \t]+)*/gm, (indent) =>
    indent.split('\t').reduce((done, next) => done + ' '.repeat(width - (done.length % width)) + next),
  );
}

/** YAML forbids tabs as indentation. They are accepted if every usual width that parses means the same. */
function parseWithTabs(text: string, origin: string): unknown {
  const [fault, asWritten] = attempt(() => parseYaml(text, origin));
  if (!fault) return asWritten;
  if (!/^ *\t/m.test(text)) throw fault as Error;
  const attempts = TAB_WIDTHS.map((width) => attempt(() => parseYaml(expandTabs(text, width), origin)));
  const readings = attempts.flatMap(([error, reading]) => (error ? [] : [reading]));
  if (readings.length === 0) throw attempts[0]?.[0] as Error;
  if (new Set(readings.map((reading) => JSON.stringify(reading))).size > 1) {
    throw new InputError(
      `${origin}: tabs and spaces are mixed so that the meaning depends on a tab's width. Use spaces.`,
    );
  }
  return readings[0];
}

export function parseDocument(saved: string, origin: string): unknown {
  const text = saved
    .replace(/\r\n?/g, '\n')
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .replace(/[\ufeff\u200b]/g, '');
  if (/[^\P{Cc}\n\t]/u.test(text)) {
    throw new InputError(`${origin}: the file is binary, or holds control characters. Expected YAML or JSON in UTF-8.`);
  }
  if (ENDLESS_NESTING.test(text)) throw new InputError(`${origin}: brackets nest 100 deep or more.`);
  const unfenced = text.replace(MARKDOWN_FENCE, '$1$2');
  try {
    return parseWithTabs(JSON_START.test(unfenced) ? plainJson(unfenced) : unfenced, origin);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`${origin}: ${messageOf(error)}`, { cause: error });
  }
}
