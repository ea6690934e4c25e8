// User data holds secrets. This is the only module that reads it, and nothing but a hash, flags and line numbers leaves.
import { gunzipSync } from 'node:zlib';
import { parse as parseToml, TomlError } from 'smol-toml';
import { hashUserData } from '../../model/launch-settings.js';

export type UserDataFormat = 'none' | 'mime' | 'script' | 'cloud-config' | 'json' | 'windows' | 'base64' | 'other';

export interface UserDataSummary {
  hash: string;
  format: UserDataFormat;
  /** Some of it could not be unpacked, so that what it lacks is unknown. */
  partial: boolean;
  /** Null if the whole of it is TOML. */
  tomlFaultLine: number | null;
  /** Runs `/etc/eks/bootstrap.sh`. */
  bootstrapScript: boolean;
  /** Holds a NodeConfig, or runs nodeadm. */
  nodeadm: boolean;
  /** Has a script, a cloud-config or an include, any of which could start a join some other way. */
  runsCode: boolean;
  /** Fetches more from elsewhere. */
  downloads: boolean;
  /** Has Bottlerocket's `api-server` setting, or a bootstrap container or command that might set it. */
  bottlerocketCluster: boolean;
  proxy: boolean;
  /** Changes how names resolve. */
  ownResolver: boolean;
  /** Names the Node after the instance id, which takes no call to EC2. */
  instanceIdName: boolean;
  /** Gives the kubelet an identity other than the profile's role. */
  ownCredentials: boolean;
}

/** EC2 takes 16 KB, so anything that unpacks to more than this is no configuration. */
const MOST_UNPACKED = 1 << 20;
const MOST_LAYERS = 3;
const BASE64_RUN = /(?:[A-Za-z0-9+/]{40,}\r?\n)*[A-Za-z0-9+/]{40,}(?:\r?\n[A-Za-z0-9+/]{1,39})?={0,2}/g;

const FORMATS: [UserDataFormat, RegExp][] = [
  ['none', /^$/],
  ['mime', /^(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}?content-type: *multipart\//i],
  ['script', /^#!/],
  ['cloud-config', /^(?:## ?template: ?jinja\s+)?#(?:cloud-config|cloud-boothook|include)/],
  ['json', /^\{/],
  ['windows', /^<(?:powershell|script|persist)>/i],
];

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

function formatOf(text: string): UserDataFormat {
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

export function summariseUserData(bytes: Uint8Array | null): UserDataSummary {
  const outer = unpack(bytes ?? new Uint8Array());
  const { text, partial } = layersOf(outer ?? '');
  const live = text
    .split('\n')
    .filter((line) => !line.trimStart().startsWith('#'))
    .join('\n');
  return {
    hash: hashUserData(bytes),
    format: outer === null ? 'other' : formatOf(outer.trim()),
    partial: partial || outer === null,
    tomlFaultLine: outer === null ? 1 : tomlFaultLine(outer),
    bootstrapScript: live.includes('/etc/eks/bootstrap.sh'),
    nodeadm: /\bNodeConfig\b|\bnodeadm\b/.test(live),
    runsCode: /#!|#cloud-|#include|text\/(?:x-|cloud-)/.test(text),
    downloads: /#include|x-include/.test(text) || /\b(?:curl|wget|s3|s3api|ssm|secretsmanager|git)\s/.test(live),
    bottlerocketCluster: /api-server|bootstrap-(?:containers|commands)/.test(live),
    proxy: /(?:https?|all|egress)[_-]?proxy/i.test(live),
    ownResolver: /resolv\.conf|resolved\.conf|resolvectl|name-?servers?|\/etc\/hosts|network\.hosts/.test(live),
    instanceIdName: /InstanceIdNodeName|hostname-override/.test(live),
    ownCredentials: /role[-_]arn|AWS_ACCESS_KEY_ID|aws_access_key_id|bootstrap-token|settings\.aws|\bhybrid:/.test(
      live,
    ),
  };
}
