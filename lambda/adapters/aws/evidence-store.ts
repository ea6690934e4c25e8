import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Installation } from '../../core/config/config.js';
import type { EvidenceStore } from '../../core/model/ports.js';
import { call, clientConfig, errorCode, required, type ClientOptions } from './call.js';
import { consoleHost } from '../../core/config/aws-partitions.js';

export function createEvidenceStore(
  Bucket: string,
  { partition, region }: Installation,
  clientOptions?: ClientOptions,
): EvidenceStore {
  const client = new S3Client(clientConfig({ ...clientOptions, region }));
  return {
    async put(Key, text, ContentType) {
      const command = new PutObjectCommand({ Bucket, Key, Body: text, ContentType });
      const { ETag } = await call('s3:PutObject', (options) => client.send(command, options));
      // An instance may be terminated on the strength of this write, so a bare 200 is not enough.
      required('s3:PutObject', 'ETag', ETag);
    },

    async get(Key) {
      try {
        return await call('s3:GetObject', async (options) => {
          const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }), options);
          return required('s3:GetObject', 'body', Body).transformToString();
        });
      } catch (error) {
        // Without s3:ListBucket, S3 reports a missing key as a denial instead.
        if (errorCode(error) === 'NoSuchKey') return undefined;
        throw error;
      }
    },

    locate(key) {
      const uri = `s3://${Bucket}/${key}`;
      const host = consoleHost(partition);
      const query = `region=${region}&prefix=${encodeURIComponent(key).replaceAll('%2F', '/')}`;
      return { uri, consoleUrl: host === undefined ? uri : `https://${host}/s3/object/${Bucket}?${query}` };
    },
  };
}
