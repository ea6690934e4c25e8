import type { RequestOptions } from 'node:https';
import * as z from 'zod';

/** Where an API server is and how to prove who we are, with no reference to a file or a program. */
export const connectionSchema = z.strictObject({
  server: z.url({ protocol: /^https$/ }),
  /** Base64 of PEM, as in a kubeconfig; so are `certData` and `keyData`. */
  caData: z.string().optional(),
  tlsServerName: z.string().optional(),
  token: z.string().optional(),
  certData: z.string().optional(),
  keyData: z.string().optional(),
});
export type Connection = z.infer<typeof connectionSchema>;

/** A server's URL, with the TLS settings and credentials for requests to it. */
export type ApiServer = { url: string; options: RequestOptions };

export function apiServerOf({ server, caData, tlsServerName, token, certData, keyData }: Connection): ApiServer {
  const [ca, cert, key] = [caData, certData, keyData].map((data) => (data ? Buffer.from(data, 'base64') : undefined));
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return { url: server, options: { ca, cert, key, servername: tlsServerName, headers } };
}
