import { proof, sign, type CauseDefinition } from '../definition.js';
import { FIND_URL, KOPS_MIRROR, TRY_IT } from '../steps.js';

export const artifactForbidden: CauseDefinition = {
  id: 'artifact-forbidden',
  stage: 'download',
  title: 'Download refused',
  meaning: 'A public file was refused with 401 or 403, with no word about location.',
  replace: 'address-and-sibling',
  yieldsTo: ['artifact-geo-blocked'],
  summaries: ['The download of {url} was refused: {detail}', 'A download was refused: {detail}'],
  steps: [
    {
      when: /pkgs\.k8s\.io\/(?!core:|addons:)/i,
      say: 'pkgs.k8s.io answers 403 for a path that does not exist. It has one repository for each minor version, such as https://pkgs.k8s.io/core:/stable:/v1.33/deb/',
    },
    TRY_IT,
    FIND_URL,
    {
      otherwise: true,
      say: 'Try the same URL from another network. If it works there, this address is blocked: get another, or use a mirror. If not, the path is wrong or the host refuses everyone.',
    },
    KOPS_MIRROR,
  ],
  signatures: [
    // The collector's own line. It has read the body, which would have shown a geo-block.
    ...proof({ except: /\/v2\// }, [
      /^download https:\S+ HTTP 403$/,
      'download https://files.example.com/cni.tgz: HTTP 403',
    ]),
    ...sign({ wrapper: true }, [
      /<Code>(?:AccessDenied|SecurityPolicyViolated|AllAccessDisabled)<\/Code>|Your client does not have permission to get URL/,
      '<Error><Code>AccessDenied</Code><Message>Access denied.</Message></Error>',
      '<h2>Your client does not have permission to get URL <code>/release/kubelet</code> from this server.</h2>',
    ]),
  ],
};
