import { proof, type CauseDefinition } from '../definition.js';
import { KOPS_MIRROR } from '../steps.js';

export const artifactGeoBlocked: CauseDefinition = {
  id: 'artifact-geo-blocked',
  stage: 'download',
  title: 'Download blocked by location',
  meaning: 'A download or pull was refused for the location of the source address, in so many words.',
  replace: 'address',
  outlives: 'registration',
  summaries: [
    'The download of {url} was refused because of where this machine’s public address is thought to be.',
    'A download was refused because of where this machine’s public address is thought to be: {detail}',
  ],
  steps: [
    {
      cloud: ['hetzner'],
      installer: ['kops'],
      say: 'Get another public address. kOps replaces no server by itself, so run `hcloud server delete {instance}`, then `kops update cluster --name {cluster} --yes`. That also applies any pending change, so preview it without --yes.',
    },
    {
      cloud: ['openstack'],
      installer: ['kops'],
      say: 'Get another public address. kOps replaces no server by itself, so run `openstack server delete --wait {instance}`, delete its floating IP, then run `kops update cluster --name {cluster} --yes`. That also applies any pending change, so preview it without --yes. A server without a floating IP has its router’s address, and so will the next.',
    },
    KOPS_MIRROR,
    'Get another public address: replace the machine if it has its own, or change the NAT gateway’s.',
    {
      not: ['aws', 'kops'],
      say: 'Get another public address: replace the server if it has its own, or change its router’s.',
    },
    {
      not: ['kops'],
      say: 'Mirror the files and images, so that joining does not depend on how an address is geolocated.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /(?:but )?this (?:service|content) is not available (?:in|from) your (?:location|country|region)/,
        "<Details>We're sorry, but this service is not available in your location</Details>",
      ],
      [
        /we must comply with US export control regulations|we now block all IP addresses that are located in/,
        'Since Docker is a US company, we must comply with US export control regulations.',
        'In an effort to comply with these, we now block all IP addresses that are located in Cuba',
      ],
      [
        /The Amazon CloudFront distribution is configured to block access from your country/,
        'The Amazon CloudFront distribution is configured to block access from your country.',
      ],
      [
        /(?:HTTP(?:\/[\d.]+| Error)? |ERROR )?451:? Unavailable For Legal Reasons|(?:The requested URL returned error:|Status code:) 451\b/,
        'HTTP request sent, awaiting response... 451 Unavailable For Legal Reasons',
        'curl: (22) The requested URL returned error: 451',
      ],
    ),
  ],
};
