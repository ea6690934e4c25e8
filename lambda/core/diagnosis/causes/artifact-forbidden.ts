import { KOPS_MIRROR, TRY_IT } from '../common.js';
import { sign, type CauseDefinition } from '../definition.js';

export const artifactForbidden: CauseDefinition = {
  id: 'artifact-forbidden',
  stage: 'download',
  title: 'Download refused',
  meaning: 'A public file was refused with 401 or 403, with no word about location.',
  replace: 'address-and-sibling',
  yieldsTo: ['artifact-geo-blocked'],
  summaries: ['The download of {url} was refused: {detail}', 'A download was refused: {detail}'],
  steps: {
    kops: [KOPS_MIRROR],
    any: [
      TRY_IT,
      'Try the same URL from another network. If it works there, this address is blocked; if not, the path is probably wrong.',
    ],
  },
  signatures: [
    ...sign({ wrapper: true }, [
      /<Code>(?:AccessDenied|SecurityPolicyViolated|AllAccessDisabled|UserProjectAccountProblem)<\/Code>|Anonymous caller does not have storage\.|Your client does not have permission to get URL/,
      '<Error><Code>AccessDenied</Code><Message>Access denied.</Message></Error>',
      '<Details>Anonymous caller does not have storage.objects.get access to the object.</Details>',
      '<h2>Your client does not have permission to get URL <code>/release/kubelet</code> from this server.</h2>',
    ]),
  ],
};
