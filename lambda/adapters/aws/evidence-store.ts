import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { consoleHost } from '../../core/config/aws-partitions.js';
import type { Installation } from '../../core/config/config.js';
import type { EvidenceStore } from '../../core/model/ports.js';
import { call, clientConfig, required, send, unlessAbsent, type ClientOptions } from './call.js';

export function createEvidenceStore(Bucket: string, where: Installation, options?: ClientOptions): EvidenceStore {
  const { partition, region } = where;
  const client = new S3Client(clientConfig({ ...options, region }));
  return {
    async put(Key, text, ContentType) {
      const { ETag } = await send(
        client,
        's3:PutObject',
        new PutObjectCommand({ Bucket, Key, Body: text, ContentType }),
      );
      // An instance may be terminated on the strength of this write, so a bare 200 is not enough.
      required('s3:PutObject', 'ETag', ETag);
    },

    async get(Key) {
      const text = call('s3:GetObject', async (sendOptions) => {
        const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }), sendOptions);
        return required('s3:GetObject', 'body', Body).transformToString();
      });
      // Without s3:ListBucket, S3 reports a missing key as a denial instead.
      return (await unlessAbsent(/^NoSuchKey$/, text)) ?? undefined;
    },

    locate(key) {
      const uri = `s3://${Bucket}/${key}`;
      const host = consoleHost(partition);
      const query = `region=${region}&prefix=${encodeURIComponent(key).replaceAll('%2F', '/')}`;
      return { uri, consoleUrl: host === undefined ? uri : `https://${host}/s3/object/${Bucket}?${query}` };
    },
  };
}
