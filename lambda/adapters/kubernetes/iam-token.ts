import { SignatureV4 } from '@smithy/signature-v4';
import { call } from '../aws/call.js';
import type { AwsClients } from '../aws/clients.js';
import { stsHost } from '../../core/config/aws-partitions.js';

/** The signer's default, an hour, is rejected. The token lives 15 minutes whatever this says. */
const EXPIRES_IN_SECONDS = 60;

/** The bearer token of EKS and aws-iam-authenticator: a signed STS request that the server makes on our behalf. */
export function iamToken({ config }: AwsClients['eks'], clusterId: string): Promise<string> {
  return call('sts:GetCallerIdentity', async () => {
    const region = await config.region();
    const hostname = stsHost(region);
    const signer = new SignatureV4({ service: 'sts', region, credentials: config.credentials, sha256: config.sha256 });
    const { query = {} } = await signer.presign(
      {
        method: 'GET',
        protocol: 'https:',
        hostname,
        path: '/',
        query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
        headers: { host: hostname, 'x-k8s-aws-id': clusterId },
      },
      { expiresIn: EXPIRES_IN_SECONDS },
    );
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
    return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${search.join('&')}`).toString('base64url')}`;
  });
}
