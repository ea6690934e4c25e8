import {
  CreateTagsCommand,
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  GetConsoleOutputCommand,
  TerminateInstancesCommand,
  type DescribeInstancesRequest,
  type Filter,
  type InstanceAttributeName,
} from '@aws-sdk/client-ec2';
import { ServiceError } from '../../core/util/errors.js';
import type { Instance } from '../../core/model/ec2.js';
import type { Compute } from '../../core/model/ports.js';
import { errorCode, required, send, withoutRetry } from './call.js';
import type { AwsClients } from './clients.js';
import { EC2_CALL_TIMEOUT } from './ec2-client.js';
import { toInstance } from './instance.js';
import { allPages, inChunks } from './paging.js';

const MAX_FILTER_VALUES = 200;
const PAGE_SIZE = 1000;
const LIVE: Filter = { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] };

export function createCompute({ ec2 }: Pick<AwsClients, 'ec2'>): Compute {
  let knowsManagedResources = true;

  async function describe(input: DescribeInstancesRequest): Promise<{ items: Instance[]; next: string | undefined }> {
    const action = 'ec2:DescribeInstances';
    const includesManaged = knowsManagedResources;
    const command = new DescribeInstancesCommand({
      ...input,
      ...(includesManaged && { IncludeManagedResources: true }),
    });
    try {
      const page = await send(ec2, action, command, EC2_CALL_TIMEOUT);
      const reservations = required(action, 'reservations', page.Reservations);
      return { items: reservations.flatMap(({ Instances = [] }) => Instances.map(toInstance)), next: page.NextToken };
    } catch (error) {
      // EC2 refuses a parameter that has not reached its region, and such a region hides no instances.
      if (!includesManaged || errorCode(error) !== 'UnknownParameter') throw error;
      knowsManagedResources = false;
      return describe(input);
    }
  }

  const describeAll = (filter: Filter) =>
    allPages('ec2:DescribeInstances', (NextToken) => describe({ Filters: [filter], MaxResults: PAGE_SIZE, NextToken }));

  async function readConsole(id: string, latest: boolean): Promise<string> {
    const command = new GetConsoleOutputCommand({ InstanceId: id, ...(latest && { Latest: true }) });
    const { Output = '' } = await send(ec2, 'ec2:GetConsoleOutput', command);
    // Unlike the AWS CLI, the SDK leaves it encoded.
    return Buffer.from(Output, 'base64').toString();
  }

  function attribute(id: string, name: InstanceAttributeName) {
    const command = new DescribeInstanceAttributeCommand({ InstanceId: id, Attribute: name });
    return send(ec2, 'ec2:DescribeInstanceAttribute', command);
  }

  return {
    // By filter, because one unknown id in `InstanceIds` fails the whole request.
    instances: (ids) => inChunks(ids, MAX_FILTER_VALUES, (Values) => describeAll({ Name: 'instance-id', Values })),

    instancesWithoutFilter: (ids) =>
      inChunks(ids, MAX_FILTER_VALUES, async (InstanceIds) => (await describe({ InstanceIds })).items),

    async taggedInstances(tagKeys, NextToken) {
      const Filters = [LIVE, { Name: 'tag-key', Values: tagKeys }];
      const { items, next } = await describe({ Filters, MaxResults: PAGE_SIZE, NextToken });
      return { instances: items, ...(next && { next }) };
    },

    liveInstances: () => describeAll(LIVE),

    async consoleOutput(id, which) {
      try {
        return await readConsole(id, which === 'latest');
      } catch (error) {
        // Only Nitro hardware has `Latest`, and AWS does not document how the rest refuses it.
        if (which === 'latest' && error instanceof ServiceError && error.fault === 'refused') {
          return readConsole(id, false);
        }
        throw error;
      }
    },

    async userData(id) {
      const { InstanceId, UserData } = await attribute(id, 'userData');
      required('ec2:DescribeInstanceAttribute', 'instance id', InstanceId);
      const bytes = Buffer.from(UserData?.Value ?? '', 'base64');
      return bytes.length === 0 ? null : new Uint8Array(bytes);
    },

    async terminationProtected(id) {
      const { DisableApiTermination } = await attribute(id, 'disableApiTermination');
      return required('ec2:DescribeInstanceAttribute', 'disableApiTermination', DisableApiTermination?.Value);
    },

    async tag(id, tags) {
      const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
      await send(ec2, 'ec2:CreateTags', new CreateTagsCommand({ Resources: [id], Tags }));
    },

    async terminate(id) {
      const action = 'ec2:TerminateInstances';
      const command = new TerminateInstancesCommand({ InstanceIds: [id] });
      withoutRetry(action, command);
      required(action, 'instance', (await send(ec2, action, command)).TerminatingInstances?.[0]);
    },
  };
}
