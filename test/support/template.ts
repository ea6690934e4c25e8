// Works out a CloudFormation template's values, as a deployment would.

export const ACCOUNT = '123456789012';

export interface Place {
  stack?: string;
  partition?: string;
  region?: string;
  /** What `Ref` gives. By default, something of the right form. */
  physicalId?: (logicalId: string) => string | undefined;
}

export interface Resource {
  logicalId: string;
  /** What `Ref` gives. */
  id: string;
  type: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  properties: any;
  deletionPolicy?: string;
}

export function resolveTemplate(template, place: Place = {}) {
  const { stack = 'JoinWatch', partition = 'aws', region = 'us-east-1', physicalId } = place;
  const arn = (service, resource) => `arn:${partition}:${service}:${region}:${ACCOUNT}:${resource}`;
  const pseudo = { Partition: partition, Region: region, AccountId: ACCOUNT, StackName: stack, URLSuffix: 'invalid' };

  function ref(logicalId: string): string {
    if (logicalId.startsWith('AWS::')) return pseudo[logicalId.slice('AWS::'.length)];
    if (!template.Resources[logicalId]) return `parameter-${logicalId}`;
    const { Type, Properties } = template.Resources[logicalId];
    const name = `${stack}-${logicalId}`;
    const plausible = {
      'AWS::SQS::Queue': `https://sqs.invalid/${ACCOUNT}/${name}${Properties?.FifoQueue ? '.fifo' : ''}`,
      'AWS::SNS::Topic': arn('sns', name),
      'AWS::SecretsManager::Secret': arn('secretsmanager', `secret:${name}-a1B2c3`),
      'AWS::SSM::Document': Properties?.Name,
    };
    return physicalId?.(logicalId) ?? plausible[Type] ?? name;
  }

  function attribute(logicalId: string, name: string): string {
    const id = ref(logicalId);
    const last = id.split('/').at(-1)!;
    if (name === 'QueueName') return last;
    if (name !== 'Arn') return id;
    const arns = {
      'AWS::DynamoDB::Table': arn('dynamodb', `table/${id}`),
      'AWS::IAM::Role': `arn:${partition}:iam::${ACCOUNT}:role/${id}`,
      'AWS::Lambda::Function': arn('lambda', `function:${id}`),
      'AWS::Logs::LogGroup': arn('logs', `log-group:${id}:*`),
      'AWS::S3::Bucket': `arn:${partition}:s3:::${id}`,
      'AWS::SQS::Queue': arn('sqs', last),
      'AWS::KMS::Key': arn('kms', `key/${id}`),
    };
    return arns[template.Resources[logicalId].Type] ?? arn('other', id);
  }

  function resolve(value) {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== 'object' || value === null) return value;
    if (value.Ref) return ref(value.Ref);
    if (value['Fn::GetAtt']) return attribute(value['Fn::GetAtt'][0], value['Fn::GetAtt'][1]);
    if (value['Fn::Join']) return resolve(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, resolve(inner)]));
  }

  const resources: Resource[] = Object.keys(template.Resources).map((logicalId) => {
    const { Type: type, Properties = {}, DeletionPolicy: deletionPolicy } = template.Resources[logicalId];
    return { logicalId, id: ref(logicalId), type, properties: resolve(Properties), deletionPolicy };
  });
  const all = (type: string, within = '') =>
    resources.filter((each) => each.type === `AWS::${type}` && each.logicalId.includes(within));

  /** The one resource of this type, such as `SQS::Queue`, whose logical id contains `within`. */
  function one(type: string, within = ''): Resource {
    const found = all(type, within);
    if (found.length !== 1) throw new Error(`${found.length} resources of type ${type} match "${within}"`);
    return found[0]!;
  }

  /** Every policy document of the function's role. */
  function policiesOf({ properties }: Resource) {
    const role = properties.Role.split('/').at(-1);
    const { ManagedPolicyArns, Policies = [] } = all('IAM::Role').find(({ id }) => id === role)!.properties;
    if (ManagedPolicyArns) throw new Error(`${role} has policies that are not in the template`);
    const attached = [...all('IAM::Policy'), ...all('IAM::ManagedPolicy')]
      .map((policy) => policy.properties)
      .filter(({ Roles }) => Roles.includes(role));
    return [...Policies, ...attached].map(({ PolicyDocument }) => PolicyDocument);
  }

  /** A cluster's reconciler or reader, or else `Intake` or `Notifier`. */
  const handler = (name: 'Intake' | 'Notifier' | 'Reconciler' | 'Reader', cluster = '') =>
    one(
      'Lambda::Function',
      `${cluster && `Cluster${cluster.replace(/[\W_]/g, '')}`}${name.replace('Reconciler', '')}Function`,
    );

  const outputs: { OutputKey: string; OutputValue: string }[] = Object.keys(template.Outputs ?? {}).map(
    (OutputKey) => ({ OutputKey, OutputValue: resolve(template.Outputs[OutputKey].Value) }),
  );
  return { resources, outputs, arn, attribute, all, one, handler, policiesOf };
}

export type ResolvedTemplate = ReturnType<typeof resolveTemplate>;
