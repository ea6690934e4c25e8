// Long random text is taken for a secret unless it is a known kind of id, hash or certificate.
import { matchesOf, type Span } from './spans.js';

const SHORTEST = 20;
// The look-behind leaves out the `n` of an escaped line end.
const RUN = /(?<!\\)[\w+/%-]{20}[\w+/%-]*={0,2}/g;
const SEGMENT = /[A-Za-z0-9+]+={0,2}/g;
/** A hash or an id in hexadecimal, or words with a number or CDK's hash behind them. */
const READABLE =
  /^(?:(?:0x)?[0-9a-f]+|(?:K|[a-z]{1,16})[0-9a-fA-F]{16,256}|[0-9A-F]+|[A-Z]?[a-z]{2,14}(?:[A-Z][a-z]{2,14}){0,12}(?:\d*|[0-9A-F]{8})|[A-Z]{2,14})=?$/;
/** Random letters and digits change kind at about 0.4 of their places, and names in camel case at half of that. */
const CHANGE_OF_KIND = /[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g;
const FEWEST_CHANGES = 0.25;

const CERTIFICATE =
  /-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)[A-Z ]{0,8}-----(?:(?!-----)[^]){0,16384}-----END (?:CERTIFICATE|(?:RSA )?PUBLIC)/g;
/** A certificate in base64, IAM's unique ids, checksums, a kubelet's request, and SSH's public keys. */
const PUBLIC_START =
  /^(?:LS0tLS1CRUdJTiBDRVJU|A(?:ROA|IDA|IPA|NPA|GPA)[A-Z0-9]{17}$|sha\d{3}-|node-csr-|AAAA[BCE][23])/;
const PUBLIC_LABEL =
  /(?:\b(?:sha-?\d{1,3}|md5|h1)|(?:request|host|trace|correlation|cf|amz)[ _-]?id(?:-2)?|checksum|fingerprint|digest|hash|etag|serial|authorization failure message)[\\"':=> ]{1,8}$|\barn:aws\S*$/i;
const REST_OF_HOST = /^(?:\.[a-z0-9-]+){2}/;

export function findRandomText(text: string): Span[] {
  const outsideCertificates = text.replace(CERTIFICATE, (block) => ' '.repeat(block.length));
  return matchesOf(RUN, outsideCertificates).flatMap(({ 0: run, index }) => {
    const part = randomPart(run);
    if (!part) return [];
    const [from, to] = [index + part.from, index + part.to];
    const isPublic =
      PUBLIC_START.test(run) ||
      [index, from].some((at) => PUBLIC_LABEL.test(text.slice(Math.max(0, at - 120), at))) ||
      REST_OF_HOST.test(text.slice(index + run.length, index + run.length + 80));
    return isPublic ? [] : [{ from, to }];
  });
}

/** A path or a name around it stays. Base64 has slashes of its own, so only whole words are left out. */
function randomPart(run: string): Span | undefined {
  const segments = matchesOf(SEGMENT, run);
  const random = segments.flatMap(([text]) => (text.length < 8 || READABLE.test(text) ? [] : text));
  const { length } = random.join('');
  const changes = random.join(' ').match(CHANGE_OF_KIND)?.length ?? 0;
  if (length < SHORTEST || changes < length * FEWEST_CHANGES) return undefined;
  const unread = segments.filter(([text]) => !/^(?:[a-z]{2,14}\d?|v\d)$/.test(text));
  const [first, last] = [unread[0], unread.at(-1)];
  return first && last && { from: first.index, to: last.index + last[0].length };
}
