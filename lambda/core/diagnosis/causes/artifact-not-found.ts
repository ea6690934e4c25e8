import { hint, sign, type CauseDefinition } from '../definition.js';
import { FIND_URL, TRY_IT } from '../steps.js';

export const artifactNotFound: CauseDefinition = {
  id: 'artifact-not-found',
  stage: 'download',
  title: 'Download not found',
  meaning: 'A file or repository answers 404 or 410, or its host is retired.',
  replace: 'no',
  summaries: ['{url} does not exist: {detail}', 'A file that the bootstrap needs does not exist: {detail}'],
  steps: [
    {
      when: /(?:apt|yum)\.kubernetes\.io|packages\.cloud\.google\.com\/(?:apt|yum)/i,
      say: 'The Kubernetes repositories at apt.kubernetes.io, yum.kubernetes.io and packages.cloud.google.com are retired. Use pkgs.k8s.io.',
    },
    {
      when: /mirrorlist/i,
      say: 'The mirrors have dropped this release of the OS. Use a supported image, or the distribution’s archive.',
    },
    {
      installer: ['k3s', 'rke2'],
      say: 'Name a full version in the installer’s environment (INSTALL_K3S_VERSION or INSTALL_RKE2_VERSION), so that it need not resolve a channel.',
    },
    {
      installer: ['kops'],
      say: 'Check that this kOps release supports the versions in `kops get assets --name {cluster}`',
    },
    TRY_IT,
    FIND_URL,
    { otherwise: true, say: 'Check the version and architecture in the URL.' },
  ],
  signatures: [
    ...sign(
      [
        /<Code>NoSuch(?:Key|Bucket)<\/Code>|An error occurred \((?:404|NoSuchKey|NoSuchBucket)\)/,
        '<Error><Code>NoSuchKey</Code><Message>The specified key does not exist.</Message></Error>',
        'fatal error: An error occurred (404) when calling the HeadObject operation',
      ],
      [
        /(?:does not have|no longer has) a Release file|line 1: (?:404|Not)\W+(?:command )?not found/,
        "E: The repository 'https://apt.kubernetes.io kubernetes-xenial Release' no longer has a Release file.",
        './install.sh: line 1: 404:: command not found',
      ],
    ),
    // CentOS answers so for a retired release.
    ...sign([/No URLs in mirrorlist/, 'Cannot prepare internal mirrorlist: No URLs in mirrorlist']),
    // What an error page, saved in place of an archive, leads to.
    ...hint([
      /not in gzip format|does not look like a tar archive/,
      'gzip: stdin: not in gzip format',
      'tar: This does not look like a tar archive',
    ]),
  ],
};
