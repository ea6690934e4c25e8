// Each handler's bundle holds only what it uses, and imports within 10 times `node -e 0`.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parseConfig } from '../lambda/core/config/parse.js';
import { settingsFor } from '../lambda/core/config/config.js';
import { median } from './support/median.js';
import { atMost, report } from './support/targets.js';

const MAX_RATIO = 10;
const RUNS = 9;

/** Text that survives minifying, and that only this part has. SDK clients are found by their service id instead. */
const MARKS = {
  kubernetes: 'CertificateSigningRequestList',
  'client-node': 'KUBERNETES_SERVICE_HOST',
  diagnosis: 'artifact-geo-blocked',
  slack: 'chat.postMessage',
  'configuration parser': 'ignores it',
  cdk: 'jsii.rtti',
  commander: 'commander.help',
};
const USES = {
  intake: ['DynamoDB', 'SQS'],
  notifier: ['DynamoDB', 'EventBridge', 'SNS', 'SQS', 'Secrets Manager', 'slack'],
  reader: ['kubernetes'],
  reconciler: [
    ...['Auto Scaling', 'DynamoDB', 'EC2', 'EKS', 'IAM', 'Lambda', 'S3', 'SQS', 'SSM', 'Secrets Manager'],
    ...['diagnosis', 'kubernetes'],
  ],
};

const config = parseConfig({ clusters: [{ name: 'demo' }] }, 'the benchmark');
const core = settingsFor(config, config.clusters[0], {
  partition: 'aws',
  account: '123456789012',
  region: 'us-east-1',
});
const env = {
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  JOINWATCH_SETTINGS: JSON.stringify({ stack: 'Bench', table: 'table', bucket: 'bucket', queue: {}, core }),
};

function partsOf(code: string): string[] {
  const services = [...code.matchAll(/serviceId:[\w$]+\?\.serviceId\?\?["`]([\w ]+)/g)].map(([, service]) => service);
  return [...new Set(services), ...Object.keys(MARKS).filter((part) => code.includes(MARKS[part]))].sort();
}

function milliseconds(args: string[]): number {
  const start = performance.now();
  execFileSync(process.execPath, args, { env });
  return performance.now() - start;
}

console.log(`handlers: a fresh process that imports the bundle and makes its clients, median of ${RUNS}`);
for (const [name, uses] of Object.entries(USES)) {
  const bundle = `dist/handlers/${name}/index.mjs`;
  const code = readFileSync(bundle, 'utf8');
  // In turns, so that a change in the machine's load touches both alike.
  const runs = Array.from({ length: RUNS }, () => [milliseconds(['-e', '0']), milliseconds([bundle])]);
  const [bare, loaded] = [0, 1].map((column) => median(runs.map((run) => run[column])));
  const parts = partsOf(code).join(', ');
  const expected = uses.toSorted().join(', ');
  const size = `${(code.length / 2 ** 20).toFixed(2)} MiB, ${loaded.toFixed(0)} ms`;
  atMost(`${name} (${size}), times node -e 0`, loaded / bare, MAX_RATIO);
  report(`${name} holds`, parts, parts === expected ? 'just these' : `expected ${expected}`, parts === expected);
}
