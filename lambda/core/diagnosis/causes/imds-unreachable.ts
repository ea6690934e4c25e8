import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const imdsUnreachable: CauseDefinition = {
  id: 'imds-unreachable',
  stage: 'boot',
  title: 'Instance metadata unreachable',
  meaning: 'The instance metadata service is unreachable, disabled, or refuses the request.',
  replace: 'sibling',
  yieldsTo: ['proxy-misconfigured'],
  summaries: ['The machine could not read its instance metadata: {detail}'],
  steps: [
    {
      cloud: ['aws'],
      when: /\b401\b|Unauthorized/i,
      say: 'The instance requires tokens (IMDSv2), and the caller sends none. Use an image or script that does, or set HttpTokens to optional until then.',
    },
    {
      when: /network is unreachable|no route to host/i,
      say: 'The machine has no route to 169.254.169.254. Check that its interface came up and got a DHCP lease, and that nothing in the image blocks that.',
    },
    {
      otherwise: true,
      cloud: ['aws'],
      say: 'Check that the endpoint is on, and the hop limit 2 if containers need it: `aws ec2 describe-instances --instance-ids {instance} --query "Reservations[].Instances[].MetadataOptions" --region {region}`',
    },
    { cloud: ['openstack'], say: 'Check that the network’s metadata agent runs, or boot with a config drive.' },
    { not: ['auto-mode'], say: 'Keep 169.254.169.254 out of proxies and host firewall rules.' },
  ],
  signatures: [
    ...proof(
      [
        /Giving up on md from \[|IMDS's HTTP endpoint is probably disabled|Ec[2s] IMDS endpoint returned a 403 error/,
        "DataSourceEc2.py[CRITICAL]: Giving up on md from ['http://169.254.169.254/latest/meta-data/instance-id'] after 120 seconds",
        "DataSourceEc2.py[WARNING]: IMDS's HTTP endpoint is probably disabled",
        'DataSourceEc2.py[WARNING]: Ec2 IMDS endpoint returned a 403 error. HTTP endpoint is disabled. Aborting.',
      ],
      [
        /(?:Failed to fetch|Timed out fetching) (?:IMDSv2 session token|data from IMDS)|IMDS fetch failed after \d/,
        'ignition[500]: failed to fetch config: failed to fetch IMDSv2 session token',
        'early-boot-config[900]: IMDS fetch failed after 10 attempts',
      ],
      [
        /Unable to get API token: |== Failed to get an IMDS token|Fatal error while requesting Ec2 IMDSv2/,
        'DataSourceEc2.py[WARNING]: Unable to get API token: None/latest/api/token raised exception Invalid URL',
        '== Failed to get an IMDS token ==',
        'DataSourceEc2.py[WARNING]: Fatal error while requesting Ec2 IMDSv2 API tokens',
      ],
    ),
    ...sign(
      { except: /\b404\b|no EC2 (?:IMDS|instance) role|instance not found|instance metadata for node/i },
      [
        /IMDS (?:request|session) failed: |EC2MetadataRequestError: |failed to make EC2Metadata request|Error: fetching metadata from provider/,
        'early-boot-config[900]: Provider error: IMDS request failed: Response was not UTF-8',
        'EC2MetadataRequestError: failed to get EC2 instance identity document',
        'caused by: EC2MetadataError: failed to make EC2Metadata request',
        'coreos-metadata[700]: Error: fetching metadata from provider',
      ],
      [
        /(?:unable to|failed to|could not|error) (?:query|fetch|read|retriev|get|determin)\w* .{0,60}(?:(?:from|in) (?:IMDS|ec2 ?metadata)|metadata service|instance metadata|AWS metadata)/,
        '[talos] failed to fetch "hostname" from IMDS: canceled',
      ],
      [
        /Failed to get metadata:?$|Failed to start .{0,30}Metadata (?:Hostname )?Agent|(?:botocore\.\w+\.)?MetadataRetrievalError: /,
        'Failed to get metadata:',
        '[FAILED] Failed to start Flatcar Metadata Hostname Agent.',
        'botocore.exceptions.MetadataRetrievalError: Error retrieving metadata',
      ],
    ),
    ...hint([
      /No instance datasource found!|Used fallback datasource$|No active metadata service found/,
      'util.py[WARNING]: No instance datasource found! Likely bad things to come!',
      'cc_final_message.py[WARNING]: Used fallback datasource',
      'util.py[WARNING]: No active metadata service found',
    ]),
    ...proof({ with: /169\.254\.169\.254/, exclusive: true, earlyBoot: true }, [
      /(?:GET error: |PUT error: |error sending request).{0,300}network is unreachable/,
      'ignition[500]: PUT error: Put "http://169.254.169.254/latest/api/token": dial tcp 169.254.169.254:80: connect: network is unreachable',
    ]),
  ],
};
