// AWS's wire formats, as far as a test's server needs them.
import { json, type Received } from './http.js';

export interface AwsCall {
  /** IAM's prefix, such as `ec2` or `autoscaling`. */
  service: string;
  /** The operation, such as `DescribeInstances`. */
  action: string;
  /** What IAM calls it, such as `lambda:InvokeFunction`. */
  iamAction: string;
  /** A JSON body, or a form's flat fields (`Filter.1.Name`), or what a REST path holds (`Bucket`, `Key`, `name`). */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  parameters: Record<string, any>;
  accessKey: string;
  region: string;
}

const REST_ROUTES: Record<string, [route: RegExp, action: string][]> = {
  s3: [
    [/^GET \/(?<Bucket>[^/]+)\/(?<Key>.+)$/, 'GetObject'],
    [/^HEAD \/(?<Bucket>[^/]+)\/(?<Key>.+)$/, 'HeadObject'],
    [/^PUT \/(?<Bucket>[^/]+)\/(?<Key>.+)$/, 'PutObject'],
    [/^DELETE \/(?<Bucket>[^/]+)\/(?<Key>.+)$/, 'DeleteObject'],
    [/^GET \/(?<Bucket>[^/]+)\/?$/, 'ListObjectsV2'],
    [/^HEAD \/(?<Bucket>[^/]+)\/?$/, 'HeadBucket'],
    [/^PUT \/(?<Bucket>[^/]+)\/?$/, 'CreateBucket'],
  ],
  eks: [
    [/^GET \/clusters\/(?<name>[^/]+)$/, 'DescribeCluster'],
    [/^GET \/clusters\/(?<clusterName>[^/]+)\/node-groups\/(?<nodegroupName>[^/]+)$/, 'DescribeNodegroup'],
    [/^GET \/clusters\/(?<clusterName>[^/]+)\/access-entries$/, 'ListAccessEntries'],
    [/^GET \/clusters\/(?<clusterName>[^/]+)\/access-entries\/(?<principalArn>[^/]+)$/, 'DescribeAccessEntry'],
    [
      /^GET \/clusters\/(?<clusterName>[^/]+)\/access-entries\/(?<principalArn>[^/]+)\/access-policies$/,
      'ListAssociatedAccessPolicies',
    ],
  ],
  lambda: [[/^POST \/2015-03-31\/functions\/(?<FunctionName>[^/]+)\/invocations$/, 'Invoke']],
};

const IAM_NAMES = {
  'lambda:Invoke': 'lambda:InvokeFunction',
  's3:HeadObject': 's3:GetObject',
  's3:HeadBucket': 's3:ListBucket',
  's3:ListObjectsV2': 's3:ListBucket',
  'sqs:SendMessageBatch': 'sqs:SendMessage',
  'sqs:DeleteMessageBatch': 'sqs:DeleteMessage',
  'sqs:ChangeMessageVisibilityBatch': 'sqs:ChangeMessageVisibility',
};

function operationOf(service: string, { method, url, headers, body }: Received) {
  const target = headers['x-amz-target'] as string | undefined;
  if (target) return { action: target.split('.').at(-1), parameters: JSON.parse(body.toString() || '{}') };
  if (service !== 's3' && headers['content-type']?.includes('x-www-form-urlencoded')) {
    const { Action, ...parameters } = Object.fromEntries(new URLSearchParams(body.toString()));
    return { action: Action, parameters };
  }
  const line = `${method} ${url.pathname}`;
  for (const [route, action] of REST_ROUTES[service] ?? []) {
    const fields = Object.entries(route.exec(line)?.groups ?? {});
    if (fields.length === 0) continue;
    return { action, parameters: Object.fromEntries(fields.map(([name, value]) => [name, decodeURIComponent(value)])) };
  }
  // Smithy's CBOR protocol names the operation last. Anything else keeps a name that no IAM policy allows.
  return { action: /\/operation\/(\w+)$/.exec(line)?.[1] ?? line, parameters: {} };
}

export function readAwsCall(request: Received): AwsCall {
  const scope = /Credential=([^,]+)/.exec(request.headers.authorization ?? '')?.[1] ?? '';
  const [accessKey, , region = '', signingName = ''] = scope.split('/');
  const service = signingName === 'monitoring' ? 'cloudwatch' : signingName;
  const { action, parameters } = operationOf(service, request);
  const name = `${service}:${action}`;
  return { service, action, iamAction: IAM_NAMES[name] ?? name, parameters, accessKey, region };
}

const xml = (body: string, status = 200) => ({ status, headers: { 'content-type': 'text/xml' }, body });

export const ec2Reply = (action: string, fields: string) => xml(`<${action}Response>${fields}</${action}Response>`);

/** A reply of Auto Scaling, IAM, SNS or STS. */
export const queryReply = (action: string, fields: string) =>
  ec2Reply(action, `<${action}Result>${fields}</${action}Result>`);

/** An error as this service would send it. */
export function awsError(service: string, code: string, message = code, status = 400) {
  const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  if (service === 'ec2') return xml(`<Response><Errors>${error}</Errors></Response>`, status);
  if (service === 's3') return xml(error, status);
  if (['autoscaling', 'cloudformation', 'iam', 'sns', 'sts'].includes(service)) {
    return xml(`<ErrorResponse>${error}</ErrorResponse>`, status);
  }
  return json({ __type: code, message }, status, { 'x-amzn-errortype': code });
}
