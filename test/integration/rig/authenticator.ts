// Judges a token as aws-iam-authenticator and STS would. The signature is worked out here from the specification,
// so that the product's signer is not its own judge.
import { createHash, createHmac } from 'node:crypto';

const PREFIX = 'k8s-aws-v1.';
const LIFETIME = 15 * 60_000;
const PARAMETERS =
  /^(Action|Version|X-Amz-(Algorithm|Credential|Date|Expires|Security-Token|Signature|SignedHeaders))$/;

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();
const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** The access key that signed a good token, with the secret `testing`; undefined for any other token. */
export function signerOf(token: string, clusterId: string): string | undefined {
  if (!token.startsWith(PREFIX) || token.includes('=') || token.length > 4096) return undefined;
  const url = new URL(Buffer.from(token.slice(PREFIX.length), 'base64url').toString());
  const { 'X-Amz-Signature': signature, ...query } = Object.fromEntries(url.searchParams);
  const [accessKey, ...scope] = query['X-Amz-Credential'].split('/');
  const date = query['X-Amz-Date'];
  const signedAt = Date.parse(date.replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  const acceptable =
    url.origin === `https://sts.${scope[1]}.amazonaws.com` &&
    query.Action === 'GetCallerIdentity' &&
    Object.keys(query).every((name) => PARAMETERS.test(name)) &&
    Number(query['X-Amz-Expires']) <= 900 &&
    Date.now() - signedAt < LIFETIME;

  const canonicalQuery = Object.keys(query)
    .sort()
    .map((name) => `${name}=${encode(query[name])}`)
    .join('&');
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterId}\n`;
  const canonical = ['GET', '/', canonicalQuery, headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const key = scope.reduce(hmac, 'AWS4testing');
  const expected = hmac(key, ['AWS4-HMAC-SHA256', date, scope.join('/'), sha256(canonical)].join('\n'));
  return acceptable && expected.toString('hex') === signature ? accessKey : undefined;
}
