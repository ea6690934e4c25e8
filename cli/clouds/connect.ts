// Another cloud as an Account, so that `check` and `scan` take the same steps there.
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../lambda/adapters/clock.js';
import { connectLocalCluster } from '../../lambda/adapters/kubernetes/local.js';
import { quote } from '../../lambda/core/config/wording.js';
import { OTHER_CLOUDS } from '../../lambda/core/diagnosis/setup.js';
import { hasEnded } from '../../lambda/core/model/ec2.js';
import { InputError } from '../../lambda/core/util/errors.js';
import type { Account, AccountOptions } from '../live/account.js';
import { connectHetzner } from './hetzner.js';
import { connectOpenStack } from './openstack.js';

const ADAPTERS = { hetzner: connectHetzner, openstack: connectOpenStack };

/** A port with only these methods. The rest are AWS's, and to call one is a fault of ours. */
function only<Port extends object>(methods: Partial<Port>): Port {
  const missing = (name: string | symbol) => () => {
    throw new Error(`this cloud has no ${String(name)}`);
  };
  // With a `then`, it would be taken for a promise.
  const get = (_: object, name: string | symbol) =>
    methods[name as keyof Port] ?? (name === 'then' ? undefined : missing(name));
  return new Proxy(methods, { get }) as Port;
}

export async function connectOtherCloud(options: AccountOptions): Promise<Account> {
  const cloud = OTHER_CLOUDS.find((name) => name === options.provider);
  if (!cloud)
    throw new InputError(`--provider takes aws, ${OTHER_CLOUDS.join(' or ')}, not ${quote(options.provider)}.`);
  const foreign = (['profile', 'region', 'stack', 'ssm'] as const).find((name) => options[name]);
  if (foreign) throw new InputError(`--${foreign} does not go with --provider ${cloud}.`);

  const api = await ADAPTERS[cloud]();
  return only<Account>({
    installation: { cloud, partition: '', account: '', region: api.region },
    clock: systemClock,
    sleep,
    compute: only<Account['compute']>({
      liveInstances: async () => (await api.servers()).filter((server) => !hasEnded(server)),
      instances: async (ids) => (await api.servers()).filter(({ id }) => ids.includes(id)),
      consoleOutput: api.consoleOutput,
      // The first is read only to compare, and the second only for the guards of a replacement.
      userData: () => Promise.resolve(null),
      terminationProtected: () => Promise.resolve(false),
    }),
    scaling: only({}),
    inspector: only({}),
    localCluster: connectLocalCluster,
    stacks: () => Promise.resolve([]),
  });
}
