import { KOPS_MIRROR } from '../common.js';
import { proof, type CauseDefinition } from '../definition.js';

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
  steps: {
    kops: [KOPS_MIRROR],
    any: [
      'Get another public address: replace the instance if it has its own, or change the NAT gateway’s.',
      'Mirror the files and images, so that joining does not depend on how an address is geolocated.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /(?:not |un)(?:available|supported|accessible) (?:in|from) your (?:location|country|region|area|territory)/,
      /export control (?:regulations|laws|restrictions)|block all IP addresses that are located in|US sanctions|embargoed countr/,
      /block(?:s|ed)? access from your country|banned the country or region|Unavailable For Legal Reasons/,
      /(?:blocked|denied|restricted|prohibited) (?:in|from|for|based on|due to) your (?:location|country|region)/,
      /due to (?:geographic|trade|export) (?:restrictions|controls|sanctions)/,
      /unsupported_country|geo-?(?:blocked|restricted|restriction)/,
    ),
    ...proof({ exclusive: true }, /(?:returned error:|status code:?|HTTP error) 451\b/),
  ],
};
