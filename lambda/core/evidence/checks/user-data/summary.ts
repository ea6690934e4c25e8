// User data holds secrets. Only this folder reads it, and nothing leaves but a hash, flags, line numbers and our own words.
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { mapValues, memoize } from 'es-toolkit';
import { hashUserData } from '../../../model/launch-settings.js';
import { gunzip, isGzip, layersOf, withoutComments } from './encoding.js';
import { stops, unknown, type Consumer, type Finding, type OperatingSystem } from './findings.js';
import { intendedSystem, notUtf8, RULES } from './review.js';
import { formatOf, type Format, type UserData } from './text.js';

/** In bytes, before base64 and after any gzip. */
const EC2_LIMIT = 16384;

/** What the user data mentions outside its comments. */
const MENTIONS = {
  proxy: /(?:https?|all|egress)[_-]?proxy/i,
  ownResolver: /resolv\.conf|resolved\.conf|resolvectl|name-?servers?|\/etc\/hosts|network\.hosts/,
  /** An identity for the kubelet other than the profile's role. */
  ownCredentials: /role[-_]arn|AWS_ACCESS_KEY_ID|aws_access_key_id|bootstrap-token|settings\.aws|\bhybrid:/,
};

export interface UserDataSummary extends Record<keyof typeof MENTIONS, boolean> {
  hash: string;
  format: Format;
  /** Some of it could not be unpacked, so that what it lacks is unknown. */
  partial: boolean;
  /** May name the Node itself, which takes no call to EC2. */
  ownNodeName: boolean;
  /** Names the Node after the instance id. Undefined if that cannot be told. */
  namedById: boolean | undefined;
  intendedFor: OperatingSystem | undefined;
  /** Its faults, and what could not be checked, in the order of their lines. */
  review(consumer: Consumer): Finding[];
}

/** nodeadm's feature gate, of which the last setting counts. Undefined if a variable or the like stands for its value. */
function instanceIdGate(text: string): boolean | undefined {
  const value = [...text.matchAll(/InstanceIdNodeName[\\"']*(?: *: *[\\"']*(\w*))?/g)].at(-1);
  if (value === undefined || /^(?:false|no|off)$/i.test(value[1] ?? '')) return false;
  return /^(?:true|yes|on)$/i.test(value[1] ?? '') || undefined;
}

function sizeFaults(bytes: Uint8Array, { whole, gzipped }: UserData): Finding[] {
  if (bytes.length <= EC2_LIMIT) return [];
  const line = gzipped ? 1 : bytes.subarray(0, EC2_LIMIT).filter((byte) => byte === 0x0a).length + 1;
  const detail = `it is ${bytes.length} bytes${gzipped ? ' even in gzip' : ''}, over EC2's limit of ${EC2_LIMIT} (16 KB)`;
  return [
    stops(whole, line, detail, `${gzipped ? 'Have' : 'Compress it with gzip, or have'} it fetch its larger files`),
  ];
}

export function summariseUserData(given: Uint8Array | null): UserDataSummary {
  const bytes = given ?? new Uint8Array();
  const unpacked = gunzip(bytes);
  const plain = typeof unpacked === 'string' ? new Uint8Array() : unpacked;
  const whole = { type: 'text/plain', text: legacyHookDecode(plain), line: 1 };
  const layers = layersOf(whole.text);
  const [live, partial] = [withoutComments(layers.text), layers.partial || plain !== unpacked];
  const downloads =
    /#include|x-include/.test(layers.text) || /\b(?:curl|wget|s3|s3api|ssm|secretsmanager|git)\s/.test(live);
  const format = plain === unpacked ? formatOf(whole.text) : 'other';
  const data = {
    whole,
    format,
    live,
    downloads: downloads || partial,
    gzipped: isGzip(bytes),
    bom: getBOMEncoding(plain),
  };

  function review(consumer: Consumer): Finding[] {
    if (unpacked === 'damaged') return [stops(whole, 1, 'its gzip is damaged or cut short', 'Compress it again')];
    if (unpacked === 'too-large') return [unknown(whole, 1, 'it unpacks to more than 1 MiB', 'Read it by hand')];
    if (format === 'none') return [];
    const misencoded = data.bom === null && !isUtf8(plain) ? notUtf8(data, consumer) : [];
    return misencoded.length > 0 ? misencoded : RULES[consumer.os](data, consumer);
  }

  const [gate, overridesName] = [instanceIdGate(live), live.includes('hostname-override')];
  const mayHideGate = partial || (downloads && !/\bNodeConfig\b/.test(live));
  return {
    ...mapValues(MENTIONS, (pattern) => pattern.test(live)),
    hash: hashUserData(given),
    format,
    partial,
    ownNodeName: overridesName || gate !== false,
    namedById: gate || (overridesName || mayHideGate ? undefined : gate),
    intendedFor: intendedSystem(data),
    review: memoize(
      (consumer: Consumer) => [...sizeFaults(bytes, data), ...review(consumer)].sort((a, b) => a.line - b.line),
      { getCacheKey: (consumer) => JSON.stringify(consumer) },
    ),
  };
}
