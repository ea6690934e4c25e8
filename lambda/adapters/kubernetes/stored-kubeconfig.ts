// A kubeconfig from Secrets Manager. It is read here, not by client-node, whose loader opens the files that a
// kubeconfig names and quotes the text, credentials and all, in its errors.
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { ClusterError } from '../../core/util/errors.js';
import { connectionSchema, type Connection } from './connection.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value?.trim() || undefined);

const name = z.string();
const clusterSchema = z.looseObject({
  server: z.string(),
  'certificate-authority-data': text,
  'tls-server-name': text,
});
const userSchema = z.looseObject({ token: text, 'client-certificate-data': text, 'client-key-data': text });
const kubeconfigSchema = z.object({
  'current-context': text,
  contexts: z.array(z.object({ name, context: z.object({ cluster: name, user: name }) })),
  clusters: z.array(z.object({ name, cluster: clusterSchema })),
  users: z.array(z.object({ name, user: userSchema })),
});

const RUNS_A_PROGRAM = 'joinwatch runs no credential plugin; give it a token or a client certificate';
const NAMES_A_FILE = 'there are no files in Lambda; embed them with `kubectl config view --minify --flatten`';
const PASTE_THE_TOKEN = 'there are no files in Lambda; put the token itself under `token`';
const UNSUPPORTED: Record<string, string> = {
  exec: RUNS_A_PROGRAM,
  'auth-provider': RUNS_A_PROGRAM,
  'certificate-authority': NAMES_A_FILE,
  'client-certificate': NAMES_A_FILE,
  'client-key': NAMES_A_FILE,
  tokenFile: PASTE_THE_TOKEN,
  'token-file': PASTE_THE_TOKEN,
  as: 'joinwatch does not impersonate; give it an identity of its own',
  'proxy-url': 'joinwatch uses no proxy; a private API is reached through the reader',
  'insecure-skip-tls-verify': 'joinwatch acts on what the server says, so it needs `certificate-authority-data`',
};

function readYaml(yaml: string, problem: (what: string) => ClusterError): unknown {
  const document = parseDocument(yaml);
  const [error] = document.errors;
  if (error) throw problem(`is not valid YAML (line ${error.linePos?.[0].line ?? 1})`);
  try {
    return document.toJS();
  } catch {
    throw problem('has a YAML alias that cannot be resolved');
  }
}

export function readStoredKubeconfig(yaml: string, secret: string, contextName?: string): Connection {
  const problem = (what: string) => new ClusterError('misconfigured', `the kubeconfig in secret ${secret} ${what}`);
  const parsed = kubeconfigSchema.safeParse(readYaml(yaml, problem));
  if (!parsed.success) {
    const where = parsed.error.issues[0]?.path.join('.');
    throw problem(where ? `has no valid \`${where}\`` : 'is not a kubeconfig; store the file as it is, not encoded');
  }
  const { contexts, clusters, users, 'current-context': current } = parsed.data;

  function pick<T extends { name: string }>(entries: T[], kind: string, wanted: string | undefined): T {
    const entry = entries.find(({ name }) => name === wanted);
    if (entry) return entry;
    const missing = wanted === undefined ? `current-${kind}` : `${kind} named ${wanted}`;
    throw problem(`has no ${missing} (it has: ${entries.map(({ name }) => name).join(', ') || 'none'})`);
  }

  const onlyContext = contexts.length === 1 ? contexts[0]?.name : undefined;
  const { context } = pick(contexts, 'context', contextName ?? current ?? onlyContext);
  const { cluster } = pick(clusters, 'cluster', context.cluster);
  const { user } = pick(users, 'user', context.user);
  for (const [key, advice] of Object.entries(UNSUPPORTED)) {
    if (cluster[key] || user[key]) throw problem(`uses \`${key}\`: ${advice}`);
  }

  const { token, 'client-certificate-data': certData, 'client-key-data': keyData } = user;
  if (!token && !(certData && keyData)) throw problem('has neither a token nor a client certificate with its key');
  const { server, 'certificate-authority-data': caData, 'tls-server-name': tlsServerName } = cluster;
  const connection = connectionSchema.safeParse({ server, caData, tlsServerName, token, certData, keyData });
  if (!connection.success) throw problem('has a `server` that is not an https:// URL');
  return connection.data;
}
