// From the construct's props to a Config, through the parser that reads joinwatch.yaml, so both obey the same rules.
import { Duration, Token } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import { loadConfig } from '../lambda/adapters/documents.js';
import type { Config } from '../lambda/core/config/config.js';
import { parseConfig } from '../lambda/core/config/parse.js';
import { InputError } from '../lambda/core/util/errors.js';
import { formatDuration } from '../lambda/core/util/time.js';
import type { DestinationProps } from './destination-props.js';
import type { ClusterProps, JoinWatchProps, PrivateApiProps } from './props.js';

type ConfigProps = Omit<JoinWatchProps, 'topic' | 'encryptionKey' | 'logRetention'>;

const EXAMPLES = {
  secret: (n: number) => `deferred-secret-${n}`,
  topic: (n: number) => `arn:aws:sns:deferred:000000000000:${n}`,
  bus: (n: number) => `deferred-bus-${n}`,
  vpc: (n: number) => `vpc-defe${n}`,
  subnet: (n: number) => `subnet-defe${n}`,
  securityGroup: (n: number) => `sg-defe${n}`,
  policy: (n: number) => `deferred-policy-${n}`,
  url: (n: number) => `https://deferred-${n}.invalid`,
  email: (n: number) => `deferred-${n}@example.com`,
};

/** A resource's id may be unknown until deployment, so the parser is shown a well-formed stand-in for it. */
class StandIns {
  private readonly real = new Map<string, string>();

  for(kind: keyof typeof EXAMPLES, value: string): string {
    const standIn = EXAMPLES[kind](this.real.size);
    this.real.set(standIn, value);
    return standIn;
  }

  /** For text that the user wrote, which deserves checking whenever it can be checked. */
  ifUnresolved(kind: keyof typeof EXAMPLES, value: string): string {
    return Token.isUnresolved(value) ? this.for(kind, value) : value;
  }

  restore(config: Config): Config {
    const revive = (_key: string, value: unknown) => (typeof value === 'string' && this.real.get(value)) || value;
    return JSON.parse(JSON.stringify(config), revive) as Config;
  }
}

export function resolveConfig({ configFile, ...props }: ConfigProps, origin: string): Config {
  if (configFile !== undefined) {
    const others = Object.entries(props).flatMap(([key, value]) => (value === undefined ? [] : [key]));
    if (others.length > 0) throw new InputError(`${origin}: give either configFile or ${others.join(', ')}, not both`);
    return loadConfig(configFile);
  }
  const standIns = new StandIns();
  const boundary = props.permissionsBoundary;
  const written = asWritten({
    ...props,
    clusters: props.clusters?.map((cluster) => writeCluster(cluster, standIns)),
    destinations: props.destinations?.map((destination) => writeDestination(destination, standIns)),
    runbookBaseUrl: props.runbookBaseUrl && standIns.ifUnresolved('url', props.runbookBaseUrl),
    permissionsBoundary: boundary?.managedPolicyArn ? standIns.for('policy', boundary.managedPolicyArn) : boundary,
  });
  refuseTokens(written, [], origin);
  return standIns.restore(parseConfig(written, origin));
}

function asWritten(props: object): unknown {
  const write = (_key: string, value: unknown) =>
    value instanceof Duration ? formatDuration(value.toMilliseconds()) : value;
  return JSON.parse(JSON.stringify(props, write));
}

function refuseTokens(value: unknown, path: string[], origin: string): void {
  if (Token.isUnresolved(value) || path.some((key) => Token.isUnresolved(key)))
    throw new InputError(`${origin}: ${path.join('.')}: expected a literal, got a value unknown until deployment`);
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) refuseTokens(inner, [...path, key], origin);
}

function writeCluster({ kubeconfig, endpoint, privateApi, ...rest }: ClusterProps, standIns: StandIns): object {
  return {
    ...rest,
    kubeconfig: kubeconfig && { ...kubeconfig, secret: writeSecret(kubeconfig.secret, standIns) },
    endpoint: endpoint && standIns.ifUnresolved('url', endpoint),
    privateApi: privateApi && writePrivateApi(privateApi, standIns),
  };
}

function writePrivateApi({ vpc, subnets, securityGroup, ...rest }: PrivateApiProps, standIns: StandIns): object {
  const { subnetIds, isPendingLookup } = vpc.selectSubnets(subnets);
  // Until `Vpc.fromLookup` has its answer, a selection can be empty. The CDK then synthesizes again.
  const ids = isPendingLookup && subnetIds.length === 0 ? ['pending-lookup'] : subnetIds;
  return {
    ...rest,
    vpcId: standIns.for('vpc', vpc.vpcId),
    subnetIds: ids.map((id) => standIns.for('subnet', id)),
    securityGroupId: securityGroup && standIns.for('securityGroup', securityGroup.securityGroupId),
  };
}

function writeSecret(secret: ISecret | undefined, standIns: StandIns): unknown {
  // From JavaScript it can be anything, and the parser says best what is wrong with that.
  return secret?.secretArn === undefined ? secret : standIns.for('secret', secret.secretFullArn ?? secret.secretArn);
}

function writeDestination(destination: DestinationProps, standIns: StandIns): object {
  switch (destination.type) {
    case 'sns': {
      const { topic, emails, ...rest } = destination;
      const addresses = emails?.map((email) => standIns.ifUnresolved('email', email));
      return { ...rest, emails: addresses, ...(topic && { topicArn: standIns.ifUnresolved('topic', topic.topicArn) }) };
    }
    case 'eventbridge': {
      const { bus, ...rest } = destination;
      return { ...rest, ...(bus && { busName: standIns.for('bus', bus.eventBusName) }) };
    }
    case 'webhook': {
      const { secret, signingSecret } = destination;
      return {
        ...destination,
        secret: writeSecret(secret, standIns),
        signingSecret: signingSecret && writeSecret(signingSecret, standIns),
      };
    }
    default:
      return { ...destination, secret: writeSecret(destination.secret, standIns) };
  }
}
