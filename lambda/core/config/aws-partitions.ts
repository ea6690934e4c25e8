import type { Installation } from './config.js';

const PARTITIONS = [
  { id: 'aws-cn', regions: 'cn-', domain: 'amazonaws.com.cn', console: 'console.amazonaws.cn' },
  { id: 'aws-us-gov', regions: 'us-gov-', domain: 'amazonaws.com', console: 'console.amazonaws-us-gov.com' },
  { id: 'aws-eusc', regions: 'eusc-', domain: 'amazonaws.eu', console: 'console.amazonaws-eusc.eu' },
  { id: 'aws-iso', regions: 'us-iso-', domain: 'c2s.ic.gov', console: 'console.c2s.ic.gov' },
  { id: 'aws-iso-b', regions: 'us-isob-', domain: 'sc2s.sgov.gov', console: 'console.sc2s.sgov.gov' },
  { id: 'aws-iso-e', regions: 'eu-isoe-', domain: 'cloud.adc-e.uk' },
  { id: 'aws-iso-f', regions: 'us-isof-', domain: 'csp.hci.ic.gov' },
  // Last, since it takes every other region.
  { id: 'aws', regions: '', domain: 'amazonaws.com', console: 'console.aws.amazon.com' },
];

export function stsHost(region: string): string {
  return `sts.${region}.${PARTITIONS.find(({ regions }) => region.startsWith(regions))?.domain}`;
}

/** Undefined for a partition whose console we do not know. */
export function consoleHost(partition: string): string | undefined {
  return PARTITIONS.find(({ id }) => id === partition)?.console;
}

export function instanceConsoleUrl({ partition, region }: Installation, instanceId: string): string | null {
  const host = consoleHost(partition);
  return host ? `https://${host}/ec2/home?region=${region}#InstanceDetails:instanceId=${instanceId}` : null;
}
