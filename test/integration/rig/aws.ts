// moto behind a proxy that records every request and fills moto's gaps.
import { DescribeDocumentCommand, SSMClient } from '@aws-sdk/client-ssm';
import { awsError, readAwsCall, type AwsCall } from '../../support/aws-wire.js';
import { request, serve, type Answer, type Received } from '../../support/http.js';
import { freePorts, startServer } from './servers.js';
import { ACCOUNT, REGION, SHIMS, ShimState, type Exchange } from './shims.js';

/** The key of `client()`, whose requests are the test's own and are not recorded. */
const SET_UP_KEY = 'rig-set-up';

/** `proceed` does what the rig would have done. */
type Interceptor = (call: AwsCall, proceed: () => Promise<Answer>) => Answer | Promise<Answer>;

export class AwsRig extends ShimState {
  readonly installation = { partition: 'aws', account: ACCOUNT, region: REGION };
  /** The proxy's address, once started. */
  url = '';
  /** Every request so far, oldest first. */
  calls: AwsCall[] = [];

  #moto = '';
  #interceptors = new Map<string, Interceptor>();
  #dynamoDbTurn: Promise<unknown> = Promise.resolve();
  #stops: (() => Promise<void>)[] = [];

  async start() {
    const [port] = await freePorts(1);
    this.#moto = `http://127.0.0.1:${port}`;
    const isReady = async () => (await request(`${this.#moto}/moto-api/`)).status === 200;
    this.#stops.push(await startServer('moto_server', ['-H', '127.0.0.1', '-p', String(port)], isReady));
    const proxy = await serve((received) => this.#answer(received));
    this.#stops.push(proxy.stop);
    this.url = proxy.url;
    return this;
  }

  async stop() {
    for (const stop of this.#stops.splice(0).reverse()) await stop();
  }

  /** An empty account: no resources, shim state, interceptors or recorded calls. */
  async reset() {
    await request(`${this.#moto}/moto-api/reset`, { method: 'POST' });
    Object.assign(this, new ShimState());
    this.calls.length = 0;
    this.restore();
  }

  /** The environment that points a process here. Give each role its own key, to tell their calls apart. */
  env(accessKey = 'testing') {
    return {
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_SECRET_ACCESS_KEY: 'testing',
      AWS_REGION: REGION,
      AWS_ENDPOINT_URL: this.url,
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_CONFIG_FILE: '/dev/null',
      AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    };
  }

  /** An SDK client for setting up and looking: `aws.client(EC2Client)`. */
  client<Client>(Constructor: new (config: object) => Client): Client {
    return new Constructor({
      endpoint: this.url,
      region: REGION,
      credentials: { accessKeyId: SET_UP_KEY, secretAccessKey: 'testing' },
      forcePathStyle: true,
      useQueueUrlAsEndpoint: false,
    });
  }

  /** The recorded calls of one IAM action, such as `ssm:SendCommand`. */
  callsTo(iamAction: string): AwsCall[] {
    return this.calls.filter((call) => call.iamAction === iamAction);
  }

  /** Takes over an IAM action until `restore()`. To lose a reply: `async (_, proceed) => (await proceed(), 'drop')`. */
  intercept(iamAction: string, interceptor: Interceptor) {
    this.#interceptors.set(iamAction, interceptor);
  }

  /** Makes an IAM action fail until `restore()`; by default, with a denial. */
  fail(iamAction: string, code = 'AccessDenied', status = 403) {
    this.intercept(iamAction, ({ service }) => awsError(service, code, `${code} for ${iamAction}`, status));
  }

  restore() {
    this.#interceptors.clear();
  }

  #answer(received: Received): Answer | Promise<Answer> {
    const call = readAwsCall(received);
    const exchange: Exchange = { call, body: received.body, forward: () => this.#forward(call, received) };
    const shim = SHIMS[`${call.service}:${call.action}`];
    const hasDocument = (name: string) => this.#hasDocument(name);
    const proceed = async () => (shim ? shim({ ...exchange, state: this, hasDocument }) : exchange.forward());
    if (call.accessKey === SET_UP_KEY) return proceed();
    this.calls.push(call);
    return this.#interceptors.get(call.iamAction)?.(call, proceed) ?? proceed();
  }

  #forward({ service }: AwsCall, { method, url, headers, body }: Received) {
    const passed = { ...headers, host: new URL(this.#moto).host, 'content-length': body.length };
    delete passed.expect;
    delete passed['transfer-encoding'];
    const send = async () => {
      const reply = await request(
        this.#moto + url.pathname + url.search,
        { method, headers: passed, agent: false },
        body,
      );
      delete reply.headers.connection;
      return reply;
    };
    if (service !== 'dynamodb') return send();
    // moto takes no lock, so its conditional writes are atomic only if they come one at a time.
    const turn = this.#dynamoDbTurn.then(send, send);
    this.#dynamoDbTurn = turn;
    return turn;
  }

  #hasDocument(name: string): Promise<boolean> {
    const command = new DescribeDocumentCommand({ Name: name.split(':document/').at(-1) });
    return this.client(SSMClient)
      .send(command)
      .then(Boolean, () => false);
  }
}
