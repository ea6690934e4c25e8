// User data as text, and what its first lines say that it is.
import { isBase64 } from './encoding.js';
import { stops, type Finding, type Part } from './findings.js';
import { looksLikeNodeConfig } from './nodeadm.js';

export const FORMAT_NAMES = {
  none: 'empty',
  mime: 'a MIME multipart message',
  script: 'a script',
  'cloud-config': 'a cloud-init document',
  'node-config': 'a NodeConfig',
  json: 'JSON',
  windows: 'a Windows script',
  toml: 'TOML',
  base64: 'base64-encoded twice',
  other: 'text of no known format',
};
export type Format = keyof typeof FORMAT_NAMES;

const OPENINGS: [Format, RegExp][] = [
  ['none', /^$/],
  ['mime', /^(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}?[ \t]*content-type: *(?:multipart|text)\//i],
  ['script', /^#!/],
  ['cloud-config', /^## ?template: ?jinja|^#(?:cloud-config|cloud-boothook|include)/],
  ['json', /^\{/],
  ['windows', /^<(?:powershell|script|persist)>/i],
  ['toml', /^(?:(?:#.*)?\r?\n){0,50}\[?settings[.\]]/],
];

export function formatOf(written: string): Format {
  const text = written.trim();
  if (looksLikeNodeConfig(text)) return 'node-config';
  const known = OPENINGS.find(([, opening]) => opening.test(text.slice(0, 4096)))?.[0];
  return known ?? (text.length >= 16 && isBase64(text) ? 'base64' : 'other');
}

export interface UserData {
  /** Unpacked, and without a byte-order mark. */
  whole: Part;
  format: Format;
  gzipped: boolean;
  bom: 'utf-8' | 'utf-16le' | 'utf-16be' | null;
  /** All of it outside comments, with what it embeds as base64. */
  live: string;
  /** It fetches more from elsewhere. */
  downloads: boolean;
}

export const wrongFormat = ({ whole, format }: UserData, but: string, advice: string): Finding =>
  stops(whole, 1, `it is ${FORMAT_NAMES[format]}, and ${but}`, advice);

export function bomFault({ whole, bom }: UserData): Finding {
  const detail = bom === 'utf-8' ? 'a byte-order mark hides the start of its first line' : 'it is saved as UTF-16';
  return stops(whole, 1, detail, 'Save it as UTF-8 without a byte-order mark');
}
