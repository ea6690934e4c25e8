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

/** Rejects with ClusterError. */
export type ConnectionSource = () => Promise<Connection>;
