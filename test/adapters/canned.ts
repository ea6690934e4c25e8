// Servers that answer from a script, for the replies that a healthy service never gives.
import { Agent } from 'node:http';
import { createCluster } from '../../lambda/adapters/kubernetes/cluster.js';
import { readAwsCall, type AwsCall } from '../support/aws-wire.js';
import { serve, type Answer, type Received } from '../support/http.js';

type Step<Request> = Answer | ((request: Request) => Answer | Promise<Answer>);

function useScript<Request>(read: (received: Received) => Request) {
  let steps: Step<Request>[] = [];
  let stop: () => Promise<void>;
  const canned = {
    url: '',
    requests: [] as Request[],
    /** Answers in this order, and repeats the last. */
    answer(...script: Step<Request>[]) {
      steps = script;
      canned.requests = [];
    },
  };
  // A server for each test, so that a request which one test abandons never reaches the next.
  beforeEach(async () => {
    ({ url: canned.url, stop } = await serve((received) => {
      const request = read(received);
      const step = steps[Math.min(canned.requests.push(request), steps.length) - 1];
      return typeof step === 'function' ? step(request) : step;
    }));
  });
  afterEach(() => stop());
  return canned;
}

export function useCannedAws() {
  const aws = useScript<AwsCall & Received>((received) => ({ ...received, ...readAwsCall(received) }));
  beforeEach(() => {
    process.env.AWS_ENDPOINT_URL = aws.url;
  });
  return aws;
}

export function useCannedKubernetes() {
  const api = useScript((received) => ({ ...received, query: Object.fromEntries(received.url.searchParams) }));
  const connect = () => ({ url: api.url, options: { agent: new Agent(), headers: { Authorization: 'Bearer t' } } });
  const cluster = (timeout?: number) => createCluster(connect, timeout);
  return Object.assign(api, { cluster });
}

/** What a promise rejects with. */
export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    (value) => Promise.reject(new Error(`expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  );

export const ids = (count: number) => Array.from({ length: count }, (_, n) => `i-${String(n).padStart(17, '0')}`);

/** The values of a form's list, such as `Filter.1.Value`. */
export const listed = ({ parameters }: AwsCall, prefix: string): string[] =>
  Object.entries(parameters).flatMap(([name, value]) => (name.startsWith(`${prefix}.`) ? [value] : []));
