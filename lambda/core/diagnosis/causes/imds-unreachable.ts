import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const imdsUnreachable: CauseDefinition = {
  id: 'imds-unreachable',
  stage: 'boot',
  title: 'Instance metadata unreachable',
  meaning: 'The instance metadata service is unreachable, disabled, or refuses the request.',
  replace: 'sibling',
  yieldsTo: ['proxy-misconfigured'],
  summaries: ['The machine could not read its instance metadata: {detail}'],
  steps: {
    any: [
      'Check that the endpoint is on, and the hop limit 2 if containers need it: `aws ec2 describe-instances --instance-ids {instance} --query "Reservations[].Instances[].MetadataOptions" --region {region}`',
      'A 401 means that tokens (IMDSv2) are required and the caller sends none: update it.',
      'Keep 169.254.169.254 out of proxies and host firewall rules.',
    ],
  },
  signatures: [
    ...proof(
      /Giving up on md from|IMDS's HTTP endpoint is probably disabled|IMDS endpoint returned a 403/,
      /(?:Failed to fetch|Timed out fetching) (?:IMDSv2 session token|data from IMDS)|IMDS fetch failed after/,
      /Unable to get API token|Failed to get an IMDS token|Fatal error while requesting Ec2 IMDSv2/,
    ),
    ...sign(
      { except: /\b404\b|no EC2 (?:IMDS|instance) role|instance not found|instance metadata for node/i },
      /IMDS (?:request|session) failed|failed to (?:get|fetch|retrieve) .{0,50}(?:from|in) (?:IMDS|ec2 ?metadata)/,
      /EC2MetadataRequestError|failed to make EC2Metadata request|EC2 ?metadata (?:service )?is (?:not available|unavailable)/,
      /Failed to get metadata|Error: fetching metadata from provider|Failed to start .{0,30}Metadata (?:Hostname )?Agent/,
      /(?:unable to|failed to|could not|error) (?:query|fetch|read|retriev|get|determin)\w* .{0,60}(?:metadata service|instance metadata|AWS metadata)/,
    ),
    ...hint(/No instance datasource found|Used fallback datasource|No active metadata service found/),
    ...proof(
      { with: /169\.254\.169\.254/, exclusive: true, earlyBoot: true },
      /(?:GET error|PUT error|error sending request).{0,300}network is unreachable/,
    ),
    ...sign(/MetadataRetrievalError/),
  ],
};
