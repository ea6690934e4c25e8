// Hetzner Cloud, with the token and endpoint that `hcloud` would use.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { readText } from '../../lambda/adapters/documents.js';
import { quote } from '../../lambda/core/config/wording.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { asInstance, type CloudApi, type LabelKeys } from './cloud.js';
import { asEndpoint, requestJson } from './http.js';

const LABELS: LabelKeys = {
  cluster: 'kops.k8s.io/cluster',
  group: 'kops.k8s.io/instance-group',
  role: 'kops.k8s.io/instance-role',
};
/** Any other status counts as running, so that a new one hides no server. */
const STATES: Record<string, Instance['state']> = {
  initializing: 'pending',
  starting: 'pending',
  rebuilding: 'pending',
  stopping: 'stopping',
  off: 'stopped',
  deleting: 'shutting-down',
};

const preferences = z.object({ endpoint: z.string().optional() }).optional();
const configSchema = z.object({
  active_context: z.string().optional(),
  preferences,
  contexts: z.array(z.object({ name: z.string(), token: z.string().optional(), preferences })).default([]),
});

const named = z.object({ name: z.string().nullish() }).nullish();
const address = z.object({ ip: z.string().nullish() }).nullish();
const serverSchema = z.object({
  id: z.int().nonnegative(),
  name: z.string(),
  status: z.string(),
  created: z.iso.datetime({ offset: true }),
  labels: z.record(z.string(), z.string()),
  server_type: named,
  image: named,
  location: named,
  public_net: z.object({ ipv4: address, ipv6: address }).nullish(),
  private_net: z.array(address).default([]),
});
const pageSchema = z.object({
  servers: z.array(serverSchema),
  meta: z.object({ pagination: z.object({ next_page: z.int().nullable(), total_entries: z.int().nullish() }) }),
});

function readConfig(path: string): z.infer<typeof configSchema> {
  const text = existsSync(path) ? readText(path) : '';
  const [error, config] = attempt(() => configSchema.parse(parse(text)));
  if (config) return config;
  // The parser's own message quotes the file, which holds tokens.
  throw new InputError(
    `${path}: ${error instanceof TomlError ? `line ${error.line} is not TOML` : "it is not hcloud's configuration"}.`,
  );
}

export function findAccess({ env, platform } = process): { token: string; endpoint: string } {
  const folder = (platform === 'win32' && env.APPDATA) || join(homedir(), '.config');
  const path = env.HCLOUD_CONFIG || join(folder, 'hcloud', 'cli.toml');
  const config = readConfig(path);
  const name = env.HCLOUD_CONTEXT || config.active_context;
  const context = config.contexts.find((each) => each.name === name);
  const token = env.HCLOUD_TOKEN?.trim() || context?.token;
  if (!token) {
    const lack = name ? `no context ${quote(name)} with a token` : 'no active context';
    throw new InputError(`there is no token for Hetzner. HCLOUD_TOKEN is not set, and ${path} has ${lack}.`);
  }
  if (/[^!-~]/.test(token))
    throw new InputError('the token for Hetzner holds a space, a line break or a character that is not ASCII.');
  const endpoint = env.HCLOUD_ENDPOINT || context?.preferences?.endpoint || config.preferences?.endpoint;
  return { token, endpoint: asEndpoint(endpoint || 'https://api.hetzner.cloud/v1', "Hetzner's endpoint") };
}

function describe(server: z.infer<typeof serverSchema>): Instance {
  const { id, name, status, created, labels, public_net: open } = server;
  // A server gets a /64, and takes its first address.
  const addresses = [
    ...server.private_net.map((each) => each?.ip),
    open?.ipv4?.ip,
    open?.ipv6?.ip?.replace('::/64', '::1'),
  ];
  return asInstance(
    {
      ...{ id: String(id), name, created, labels },
      state: STATES[status] ?? 'running',
      type: server.server_type?.name ?? '',
      imageId: server.image?.name ?? 'a snapshot',
      zone: server.location?.name ?? '',
      addresses: addresses.flatMap((each) => each || []),
      publicIp: open?.ipv4?.ip || null,
    },
    LABELS,
  );
}

export function connectHetzner(): CloudApi {
  const { token, endpoint } = findAccess();
  const request = { headers: { Authorization: `Bearer ${token}` }, secret: token };
  const action = "Hetzner's list of servers";

  async function servers(): Promise<Instance[]> {
    const found = new Map<number, Instance>();
    // A deletion moves the later pages up, past one server. The largest total shows that.
    let total = 0;
    for (let page: number | null = 1; page !== null;) {
      const url: string = `${endpoint}/servers?sort=id:asc&per_page=50&page=${page}`;
      const { body } = await requestJson(action, url, pageSchema, request);
      const before = found.size;
      for (const server of body.servers) found.set(server.id, describe(server));
      total = Math.max(total, body.meta.pagination.total_entries ?? 0);
      page = body.meta.pagination.next_page;
      if (page === null ? found.size < total : found.size === before)
        throw new ServiceError(
          action,
          'unavailable',
          `it was cut short after ${found.size}, or changed meanwhile. Try again.`,
        );
    }
    return [...found.values()];
  }
  return { region: '', servers };
}
