import { hint, type CauseDefinition } from '../definition.js';
import { FIND_URL, KOPS_MIRROR, TRY_IT } from '../steps.js';

export const artifactUnreachable: CauseDefinition = {
  id: 'artifact-unreachable',
  stage: 'download',
  title: 'Download host unreachable',
  meaning: 'A download timed out, was reset, or was answered with 429 or 5xx.',
  replace: 'sibling',
  summaries: [
    'The download of {url} did not complete: {detail}',
    'The download from {host} did not complete: {detail}',
    'A download did not complete: {detail}',
  ],
  steps: [
    {
      when: /\b(?:429|5\d\d) [A-Z]|(?:error|HTTP|code):? (?:429|5\d\d)\b/i,
      say: 'The host answers, but with an error. Retry with a back-off, or use another mirror.',
    },
    TRY_IT,
    FIND_URL,
    {
      otherwise: true,
      say: 'Check the way out: a NAT gateway for a private subnet, a public address for a public one, and egress on ports 80 and 443.',
    },
    {
      otherwise: true,
      not: ['aws'],
      say: 'Check the way out: a public address or a router, and firewall rules that allow egress on ports 80 and 443.',
    },
    KOPS_MIRROR,
  ],
  signatures: [
    ...hint({ wrapper: true }, [
      /All downloads failed; sleeping|^\[ERROR\] +Download failed|== (?:Failed to (?:download|curl)|Download failed)/,
      '== All downloads failed; sleeping before retrying ==',
      '[ERROR]  Download failed',
      '== Failed to download https://files.example.com/nodeup.xz ==',
    ]),
    ...hint([
      /max retries achieved for http request/,
      'nodeadm[900]: getting manifest: max retries achieved for http request',
    ]),
  ],
};
