import type { Installation } from './config.js';

interface Partition {
  id: string;
  regionPrefix: string;
  dnsSuffix: string;
  consoleHost?: string;
}

const COMMERCIAL: Partition = {
  id: 'aws',
  regionPrefix: '',
  dnsSuffix: 'amazonaws.com',
  consoleHost: 'console.aws.amazon.com',
};

const OTHERS: Partition[] = [
  { id: 'aws-cn', regionPrefix: 'cn-', dnsSuffix: 'amazonaws.com.cn', consoleHost: 'console.amazonaws.cn' },
  {
    id: 'aws-us-gov',
    regionPrefix: 'us-gov-',
    dnsSuffix: 'amazonaws.com',
    consoleHost: 'console.amazonaws-us-gov.com',
  },
  { id: 'aws-eusc', regionPrefix: 'eusc-', dnsSuffix: 'amazonaws.eu', consoleHost: 'console.amazonaws-eusc.eu' },
  { id: 'aws-iso', regionPrefix: 'us-iso-', dnsSuffix: 'c2s.ic.gov', consoleHost: 'console.c2s.ic.gov' },
  { id: 'aws-iso-b', regionPrefix: 'us-isob-', dnsSuffix: 'sc2s.sgov.gov', consoleHost: 'console.sc2s.sgov.gov' },
  { id: 'aws-iso-e', regionPrefix: 'eu-isoe-', dnsSuffix: 'cloud.adc-e.uk' },
  { id: 'aws-iso-f', regionPrefix: 'us-isof-', dnsSuffix: 'csp.hci.ic.gov' },
];

export function stsHost(region: string): string {
  const { dnsSuffix } = OTHERS.find(({ regionPrefix }) => region.startsWith(regionPrefix)) ?? COMMERCIAL;
  return `sts.${region}.${dnsSuffix}`;
}

/** Undefined for a partition whose console we do not know. */
export function consoleHost(partition: string): string | undefined {
  return [COMMERCIAL, ...OTHERS].find(({ id }) => id === partition)?.consoleHost;
}

export function instanceConsoleUrl({ partition, region }: Installation, instanceId: string): string | null {
  const host = consoleHost(partition);
  return host ? `https://${host}/ec2/home?region=${region}#InstanceDetails:instanceId=${instanceId}` : null;
}
