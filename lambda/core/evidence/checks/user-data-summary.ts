// User data holds secrets. This is the only module that reads it, and nothing but a hash, flags and line numbers leaves.
import { gunzipSync } from 'node:zlib';
import { mapValues } from 'es-toolkit';
import { parse as parseToml, TomlError } from 'smol-toml';
import { hashUserData } from '../../model/launch-settings.js';

/** What the user data mentions outside its comments. */
const MENTIONS = {
  bootstrapScript: /\/etc\/eks\/bootstrap\.sh/,
  nodeadm: /\bNodeConfig\b|\bnodeadm\b/,
  /** Bottlerocket's `api-server` setting, or a bootstrap container or command that might set it. */
  bottlerocketCluster: /api-server|bootstrap-(?:containers|commands)/,
  proxy: /(?:https?|all|egress)[_-]?proxy/i,
  ownResolver: /resolv\.conf|resolved\.conf|resolvectl|name-?servers?|\/etc\/hosts|network\.hosts/,
  /** An identity for the kubelet other than the profile's role. */
  ownCredentials: /role[-_]arn|AWS_ACCESS_KEY_ID|aws_access_key_id|bootstrap-token|settings\.aws|\bhybrid:/,
};

export interface UserDataSummary extends Record<keyof typeof MENTIONS, boolean> {
  hash: string;
  format: (typeof FORMATS)[number][0] | 'base64' | 'other';
  /** Some of it could not be unpacked, so that what it lacks is unknown. */
  partial: boolean;
  /** Null if the whole of it is TOML. */
  tomlFaultLine: number | null;
  /** Has a script, a cloud-config or an include, any of which could start a join some other way. */
  runsCode: boolean;
  /** Fetches more from elsewhere. */
  downloads: boolean;
  /** May name the Node itself, which takes no call to EC2. */
  ownNodeName: boolean;
  /** Names the Node after the instance id. Undefined if that cannot be told. */
  namedById: boolean | undefined;
}

/** EC2 takes 16 KB, so anything that unpacks to more than this is no configuration. */
const MOST_UNPACKED = 1 << 20;
const MOST_LAYERS = 3;
const BASE64_RUN = /(?:[A-Za-z0-9+/]{40,}\r?\n)*[A-Za-z0-9+/]{40,}(?:\r?\n[A-Za-z0-9+/]{1,39})?={0,2}/g;

const FORMATS = [
  ['none', /^$/],
  ['mime', /^(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}?content-type: *multipart\//i],
  ['script', /^#!/],
  ['cloud-config', /^(?:## ?template: ?jinja\s+)?#(?:cloud-config|cloud-boothook|include)/],
  ['json', /^\{/],
  ['windows', /^<(?:powershell|script|persist)>/i],
] as const;

/** Null if it claims to be gzip and is not, or is too large. */
function unpack(bytes: Uint8Array): string | null {
  const gzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  try {
    return new TextDecoder().decode(gzip ? gunzipSync(bytes, { maxOutputLength: MOST_UNPACKED }) : bytes);
  } catch {
    return null;
  }
}

/** The text, and whatever it embeds as base64: MIME parts, `write_files`, Ignition's data URLs. */
function layersOf(text: string): { text: string; partial: boolean } {
  const layers = [text];
  let [room, partial] = [MOST_UNPACKED, false];
  for (let depth = 0; depth < MOST_LAYERS; depth++) {
    const inner: string[] = [];
    for (const [run] of (layers[depth] ?? '').matchAll(BASE64_RUN)) {
      const decoded = room > 0 ? unpack(Buffer.from(run, 'base64')) : null;
      partial ||= decoded === null;
      room -= decoded?.length ?? 0;
      inner.push(decoded ?? '');
    }
    layers.push(inner.join('\n'));
  }
  return { text: layers.join('\n'), partial };
}

function formatOf(text: string): UserDataSummary['format'] {
  const known = FORMATS.find(([, opening]) => opening.test(text.slice(0, 4096)));
  return known?.[0] ?? (text.length >= 16 && !/[^A-Za-z0-9+/=\r\n]/.test(text) ? 'base64' : 'other');
}

function tomlFaultLine(text: string): number | null {
  try {
    parseToml(text, { integersAsBigInt: 'asNeeded' });
    return null;
  } catch (error) {
    return error instanceof TomlError ? error.line : 1;
  }
}

/** nodeadm's feature gate, of which the last setting counts. Undefined if a variable or the like stands for its value. */
function instanceIdGate(text: string): boolean | undefined {
  const value = [...text.matchAll(/InstanceIdNodeName[\\"']*(?: *: *[\\"']*(\w*))?/g)].at(-1);
  if (value === undefined || /^(?:false|no|off)$/i.test(value[1] ?? '')) return false;
  return /^(?:true|yes|on)$/i.test(value[1] ?? '') || undefined;
}

export function summariseUserData(bytes: Uint8Array | null): UserDataSummary {
  const outer = unpack(bytes ?? new Uint8Array());
  const { text, partial } = layersOf(outer ?? '');
  const live = text.replace(/^[^\S\r\n\u2028\u2029]*#.*/gm, '');
  const mentions = mapValues(MENTIONS, (pattern) => pattern.test(live));
  const downloads = /#include|x-include/.test(text) || /\b(?:curl|wget|s3|s3api|ssm|secretsmanager|git)\s/.test(live);
  const [gate, overridesName] = [instanceIdGate(live), live.includes('hostname-override')];
  const mayHideGate = partial || outer === null || (downloads && !/\bNodeConfig\b/.test(live));
  return {
    ...mentions,
    hash: hashUserData(bytes),
    format: outer === null ? 'other' : formatOf(outer.trim()),
    partial: partial || outer === null,
    tomlFaultLine: outer === null ? 1 : tomlFaultLine(outer),
    runsCode: /#!|#cloud-|#include|text\/(?:x-|cloud-)/.test(text),
    downloads,
    ownNodeName: overridesName || gate !== false,
    namedById: gate || (overridesName || mayHideGate ? undefined : gate),
  };
}
