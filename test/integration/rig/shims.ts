// What moto lacks, and nothing else. Each shim answers from state that a test sets.
import { randomUUID } from 'node:crypto';
import { awsError, ec2Reply, queryReply, type AwsCall } from '../../support/aws-wire.js';
import { json, type Answer } from '../../support/http.js';

export const ACCOUNT = '123456789012';
export const REGION = 'us-east-1';
const LAMBDA_REPLY_LIMIT = 6 * 2 ** 20;

export interface Agent {
  /** What a command prints. */
  output?: string;
  stderr?: string;
  /** How a command stands; `Success` by default. */
  status?: string;
  /** `Online` by default. */
  ping?: string;
}

export interface EksCluster {
  /** Fields of DescribeCluster's `cluster`, such as `endpoint` and `resourcesVpcConfig`. */
  [field: string]: unknown;
  /** By principal ARN; `policies` are access policy ARNs. */
  accessEntries?: Record<
    string,
    { type?: string; username?: string; kubernetesGroups?: string[]; policies?: string[] }
  >;
  /** Each managed node group's status, by name. */
  nodegroups?: Record<string, string>;
  /** The id of the launch template that each of them was given. */
  nodegroupTemplates?: Record<string, string>;
}

export class ShimState {
  /** By instance id. Empty unless set. */
  consoles = new Map<string, string | { latest: string; snapshot: string }>();
  /** By instance id. An instance without one is unknown to SSM. */
  agents = new Map<string, Agent>();
  /** By instance id: when EC2 says that it launched, for a test that cannot wait out a grace. */
  launchTimes = new Map<string, number>();
  /** By group name: the status of its latest instance refresh. */
  refreshes = new Map<string, string>();
  eksClusters = new Map<string, EksCluster>();
  /** By function name: what Lambda's Invoke runs. */
  functions = new Map<string, (event: unknown) => unknown>();
  /** By command id: the instances that it was sent to. */
  commands = new Map<string, string[]>();
}

export interface Exchange {
  call: AwsCall;
  body: Buffer;
  /** Passes the request on to moto. */
  forward(): Promise<{ status: number; headers: Record<string, string>; body: Buffer }>;
}

interface Context extends Exchange {
  state: ShimState;
  hasDocument(name: string): Promise<boolean>;
}

const eksMissing = (what: string) => awsError('eks', 'ResourceNotFoundException', `No ${what} found.`, 404);
const clusterOf = ({ state, call }: Context) => state.eksClusters.get(call.parameters.clusterName);
const entryOf = (context: Context) => clusterOf(context)?.accessEntries?.[context.call.parameters.principalArn];

/** An instance is an item within a reservation's item. Its id is no boundary: moto puts its interfaces first. */
function splitAtInstances(text: string): string[] {
  const starts = [0];
  let depth = 0;
  for (const { 0: tag, index } of text.matchAll(/<\/?item>/g)) {
    depth += tag === '<item>' ? 1 : -1;
    if (tag === '<item>' && depth === 2) starts.push(index);
  }
  return starts.map((start, n) => text.slice(start, starts[n + 1]));
}

function correctInstance(text: string, launchTimes: Map<string, number>): string {
  const launchedAt = launchTimes.get(/<instanceId>([^<]*)/.exec(text)?.[1]);
  const dated = launchedAt
    ? text.replace(/(?<=<(launchTime|attachTime)>)[^<]*/g, new Date(launchedAt).toISOString())
    : text;
  // moto names the account as the owner of every public address. EC2 does so only for an Elastic IP.
  return dated.replace(/<association>.*?<\/association>/gs, (association) =>
    association.includes('eipalloc-') ? association : association.replace(/(?<=<ipOwnerId>)[^<]*/, 'amazon'),
  );
}

export const SHIMS: Record<string, (context: Context) => Answer | Promise<Answer>> = {
  async 'ec2:DescribeInstances'({ forward, state }) {
    const { status, body } = await forward();
    const instances = splitAtInstances(body.toString());
    return { status, body: instances.map((text) => correctInstance(text, state.launchTimes)).join('') };
  },

  async 'ec2:GetConsoleOutput'({ call: { action, parameters }, forward, state }) {
    const real = await forward();
    if (real.status !== 200) return real;
    const set = state.consoles.get(parameters.InstanceId) ?? '';
    const text = typeof set === 'string' ? set : set[parameters.Latest === 'true' ? 'latest' : 'snapshot'];
    const output = Buffer.from(text).subarray(-65_536).toString('base64');
    return ec2Reply(action, `<instanceId>${parameters.InstanceId}</instanceId><output>${output}</output>`);
  },

  'autoscaling:DescribeInstanceRefreshes'({ call: { action, parameters }, state }) {
    const status = state.refreshes.get(parameters.AutoScalingGroupName);
    const members = status ? `<member><Status>${status}</Status></member>` : '';
    return queryReply(action, `<InstanceRefreshes>${members}</InstanceRefreshes>`);
  },

  async 'autoscaling:TerminateInstanceInAutoScalingGroup'({ call, forward }) {
    const real = await forward();
    // moto crashes on an instance that is in no group.
    const message = `Instance Id not found - No managed instance found for instance ID: ${call.parameters.InstanceId}`;
    return real.status === 500 ? awsError('autoscaling', 'ValidationError', message) : real;
  },

  'ssm:DescribeInstanceInformation'({ call, state }) {
    const ids = call.parameters.Filters?.find(({ Key }) => Key === 'InstanceIds')?.Values;
    const agents = [...state.agents].filter(([id]) => ids?.includes(id) ?? true);
    return json({
      InstanceInformationList: agents.map(([InstanceId, { ping = 'Online' }]) => ({ InstanceId, PingStatus: ping })),
    });
  },

  async 'ssm:SendCommand'({ call, state, hasDocument }) {
    const { InstanceIds, DocumentName } = call.parameters;
    if (InstanceIds.length > 50) return awsError('ssm', 'ValidationException', 'at most 50 instance ids');
    if (DocumentName !== 'AWS-RunShellScript' && !(await hasDocument(DocumentName))) {
      return awsError('ssm', 'InvalidDocument');
    }
    if (!InstanceIds.every((id) => state.agents.has(id))) return awsError('ssm', 'InvalidInstanceId');
    const CommandId = randomUUID();
    state.commands.set(CommandId, InstanceIds);
    return json({ Command: { CommandId, DocumentName, InstanceIds, Status: 'Pending' } });
  },

  'ssm:GetCommandInvocation'({ call, state }) {
    const { CommandId, InstanceId } = call.parameters;
    if (!state.commands.get(CommandId)?.includes(InstanceId)) return awsError('ssm', 'InvocationDoesNotExist');
    const { output = '', stderr = '', status = 'Success' } = state.agents.get(InstanceId) ?? { status: 'InProgress' };
    const finished = ['Success', 'Failed', 'TimedOut', 'Cancelled'].includes(status);
    return json({
      Status: status,
      StandardOutputContent: finished ? output.slice(0, 24_000) : '',
      StandardErrorContent: finished ? stderr.slice(0, 8000) : '',
    });
  },

  'eks:DescribeCluster'({ call, state }) {
    const { name } = call.parameters;
    if (!state.eksClusters.has(name)) return eksMissing(`cluster ${name}`);
    const defaults = {
      name,
      arn: `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/${name}`,
      status: 'ACTIVE',
      version: '1.34',
      accessConfig: { authenticationMode: 'API_AND_CONFIG_MAP' },
      resourcesVpcConfig: {
        endpointPublicAccess: true,
        endpointPrivateAccess: false,
        publicAccessCidrs: ['0.0.0.0/0'],
      },
    };
    return json({ cluster: { ...defaults, ...state.eksClusters.get(name) } });
  },

  'eks:DescribeNodegroup'(context) {
    const status = clusterOf(context)?.nodegroups?.[context.call.parameters.nodegroupName];
    const launchTemplate = { id: clusterOf(context)?.nodegroupTemplates?.[context.call.parameters.nodegroupName] };
    return status
      ? json({ nodegroup: { ...context.call.parameters, status, launchTemplate } })
      : eksMissing('node group');
  },

  'eks:ListAccessEntries'(context) {
    const cluster = clusterOf(context);
    return cluster ? json({ accessEntries: Object.keys(cluster.accessEntries ?? {}) }) : eksMissing('cluster');
  },

  'eks:DescribeAccessEntry'(context) {
    const entry = entryOf(context);
    if (!entry) return eksMissing('access entry');
    return json({ accessEntry: { ...context.call.parameters, type: 'STANDARD', ...entry } });
  },

  'eks:ListAssociatedAccessPolicies'(context) {
    const entry = entryOf(context);
    if (!entry) return eksMissing('access entry');
    const policies = (entry.policies ?? []).map((policyArn) => ({ policyArn, accessScope: { type: 'cluster' } }));
    return json({ associatedAccessPolicies: policies });
  },

  async 'lambda:Invoke'({ call, body, state }) {
    const { FunctionName } = call.parameters;
    const run = state.functions.get(FunctionName) ?? state.functions.get(FunctionName.split(':function:')[1]);
    if (!run) return awsError('lambda', 'ResourceNotFoundException', `Function not found: ${FunctionName}`, 404);
    try {
      const reply = json((await run(JSON.parse(body.toString() || '{}'))) ?? null);
      if (Buffer.byteLength(reply.body) > LAMBDA_REPLY_LIMIT) throw new Error('Response payload size exceeded');
      return reply;
    } catch (error) {
      return json({ errorType: error.name, errorMessage: error.message }, 200, { 'x-amz-function-error': 'Unhandled' });
    }
  },
};
