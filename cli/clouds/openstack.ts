// OpenStack's servers and their consoles, from Nova.
import * as z from 'zod';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { clip, oneLine } from '../../lambda/core/util/strings.js';
import { asInstance, type CloudApi, type LabelKeys } from './cloud.js';
import { requestJson } from './http.js';
import { signIn } from './keystone.js';
import { findSettings } from './openstack-settings.js';

const LABELS: LabelKeys = { cluster: 'k8s', group: 'KopsInstanceGroup', role: 'KopsRole' };
/** Any other status counts as running, so that a new one hides no server. */
const STATES: Record<string, Instance['state']> = {
  BUILD: 'pending',
  REBUILD: 'pending',
  ERROR: 'failed',
  SHUTOFF: 'stopped',
  PAUSED: 'stopped',
  SUSPENDED: 'stopped',
  SHELVED: 'stopped',
  SHELVED_OFFLOADED: 'stopped',
  SOFT_DELETED: 'terminated',
  DELETED: 'terminated',
};
const CONSOLE_LINES = 10_000;

/** The image of a server that boots from a volume is an empty string. */
const reference = z.object({ id: z.string() }).catch({ id: 'none' });
const serverSchema = z.object({
  // It goes into URLs, and into commands that people paste.
  id: z.string().regex(/^\w[\w-]*$/),
  name: z.string(),
  status: z.string(),
  created: z.iso.datetime({ offset: true }),
  metadata: z.record(z.string(), z.string()),
  flavor: reference,
  image: reference,
  addresses: z
    .record(z.string(), z.array(z.object({ addr: z.string(), 'OS-EXT-IPS:type': z.string().nullish() })))
    .default({}),
  fault: z.object({ message: z.string() }).nullish(),
  'OS-EXT-AZ:availability_zone': z.string().nullish(),
  'OS-EXT-STS:task_state': z.string().nullish(),
});
const pageSchema = z.object({
  servers: z.array(serverSchema),
  servers_links: z.array(z.object({ rel: z.string(), href: z.string() })).nullish(),
});

function describe(server: z.infer<typeof serverSchema>, mask: (text: string) => string): Instance {
  const { id, name, status, created, metadata, fault } = server;
  const addresses = Object.values(server.addresses).flat();
  const isV6 = (address: string) => Number(address.includes(':'));
  return asInstance(
    {
      ...{ id, name, created, labels: metadata },
      state: server['OS-EXT-STS:task_state'] === 'deleting' ? 'shutting-down' : (STATES[status] ?? 'running'),
      fault: fault ? clip(oneLine(mask(fault.message)), 1000) : undefined,
      type: server.flavor.id,
      imageId: server.image.id,
      zone: server['OS-EXT-AZ:availability_zone'] ?? '',
      addresses: addresses.map(({ addr }) => addr).sort((a, b) => isV6(a) - isV6(b)),
      publicIp: addresses.find((each) => each['OS-EXT-IPS:type'] === 'floating')?.addr ?? null,
    },
    LABELS,
  );
}

export async function connectOpenStack(): Promise<CloudApi> {
  const { url, region, request, mask } = await signIn(findSettings());
  const action = "OpenStack's list of servers";

  async function servers(): Promise<Instance[]> {
    const found = new Map<string, Instance>();
    // The link to the next page is never followed: behind a proxy it names a host that must not get the token.
    for (let query = ''; ; query = `?marker=${[...found.keys()].at(-1)}`) {
      const { body } = await requestJson(action, `${url}/servers/detail${query}`, pageSchema, request);
      const before = found.size;
      for (const server of body.servers) found.set(server.id, describe(server, mask));
      if (!body.servers_links?.some(({ rel }) => rel === 'next')) return [...found.values()];
      if (found.size === before)
        throw new ServiceError(action, 'unavailable', `it was cut short after ${found.size}. Try again.`);
    }
  }

  async function consoleOutput(id: string): Promise<string> {
    const json = { 'os-getConsoleOutput': { length: CONSOLE_LINES } };
    const schema = z.object({ output: z.string().nullable() });
    const { body } = await requestJson('os-getConsoleOutput', `${url}/servers/${id}/action`, schema, {
      ...request,
      json,
    });
    return mask(body.output ?? '');
  }
  return { region, servers, consoleOutput };
}
