// Most download failures are read by the target and failure table; these are the wordings that it cannot place.
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const TRY_IT = 'Try it on the instance, and read the response body: `curl -sSL -m 20 -r 0-999 -D - {url}`';
const KOPS_MIRROR =
  'Serve the files from your own bucket: set spec.assets.fileRepository, then `kops get assets --copy --name {cluster}`';
const EMPTY_FILE_HASH = /e3b0c442|da39a3ee|cf83e135|d41d8cd9/i;
const FAILED_DOWNLOADS = ['artifact-geo-blocked', 'artifact-forbidden', 'artifact-not-found', 'artifact-unreachable'];

export const DOWNLOAD_CAUSES: readonly CauseDefinition[] = [
  {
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
  },
  {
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
    signatures: sign(
      { wrapper: true },
      /<Code>(?:AccessDenied|SecurityPolicyViolated|AllAccessDisabled|UserProjectAccountProblem)<\/Code>/,
      /Anonymous caller does not have storage|client does not have permission to get URL/,
    ),
  },
  {
    id: 'artifact-not-found',
    stage: 'download',
    title: 'Download not found',
    meaning: 'A file or repository answers 404 or 410, or its host is retired.',
    replace: 'no',
    summaries: ['{url} does not exist: {detail}', 'A file that the bootstrap needs does not exist: {detail}'],
    steps: {
      kops: ['Check that this kOps release supports the versions in `kops get assets --name {cluster}`'],
      any: [
        TRY_IT,
        'Check the version and architecture in the URL. apt.kubernetes.io and yum.kubernetes.io are retired: use pkgs.k8s.io.',
      ],
    },
    signatures: [
      ...sign(
        /<Code>NoSuch(?:Key|Bucket)<\/Code>|An error occurred \((?:404|NoSuchKey|NoSuchBucket)\)/,
        /(?:does not have|no longer has) a Release file|line 1: (?:404:?|Not|<\?xml|<!DOCTYPE)\W+(?:command )?not found/,
      ),
      // CentOS answers so for a retired release.
      ...sign(/No URLs in mirrorlist|Invalid release\/repo\/arch combination/),
      // What an error page, saved in place of an archive, leads to.
      ...hint(/not in gzip format|does not look like a tar archive/),
    ],
  },
  {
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
    steps: {
      kops: [KOPS_MIRROR],
      any: [
        TRY_IT,
        'Check the way out: a NAT gateway for a private subnet, a public address for a public one, and egress on ports 80 and 443.',
      ],
    },
    signatures: [
      ...hint(
        { wrapper: true },
        /All downloads failed; sleeping|^\[ERROR\] +Download failed|== (?:Failed to (?:download|curl)|Download failed)/,
      ),
      ...hint(/max retries achieved for http request/),
    ],
  },
  {
    id: 'artifact-checksum-mismatch',
    stage: 'download',
    title: 'Download has the wrong hash',
    meaning: 'A completed download does not have the expected hash.',
    replace: 'sibling',
    yieldsTo: FAILED_DOWNLOADS,
    summaries: ['{url} was downloaded, but has the wrong hash: {detail}', 'A download has the wrong hash: {detail}'],
    steps: {
      any: [
        'Hash it yourself, and compare with the published and the configured hash: `curl -fsSL {url} | sha256sum`',
        'Update the pinned hash with the version, or purge the mirror or cache that serves other bytes.',
      ],
    },
    signatures: [
      ...proof(
        { except: EMPTY_FILE_HASH },
        /but hash did not match expected|corrupted[;,] \w+ \S+ doesn't match expected|Hash validation of .{0,300}failed/,
        /checksum for .{0,200}(?:did not|does not|doesn't) match|computed checksums? did NOT match|Download sha256 does not match/,
        /Hash Sum mismatch|hash verification failed|Failed to validate (?:decompressed )?hash|File has unexpected size/,
      ),
      ...sign(
        { except: /e3b0c442|da39a3ee|config hash|CA hash|etcd|snap|checkpoint|\bwal\b|EXT4|XFS|ACPI|kernel/i },
        /(?:checksum|sha256(?:sum)?|sha512|sha1sum|digest) (?:mismatch|(?:does not|doesn't|did not) match|verification failed|validation failed)/,
        /checksums? (?:do|did) not match|invalid checksum|does not match (?:the )?(?:expected )?checksum/,
      ),
      // nodeup says this of whatever is in its cache, before it downloads.
      ...hint({ except: EMPTY_FILE_HASH, wrapper: true }, /Hash did not match for/),
      ...sign({ except: EMPTY_FILE_HASH }, /does not match intended download|unexpected commit digest/),
    ],
  },
  {
    id: 'package-install-failed',
    stage: 'download',
    title: 'A package did not install',
    meaning: 'apt, yum or dnf failed on a lock, a dependency or a signature.',
    replace: 'sibling',
    yieldsTo: [...FAILED_DOWNLOADS, 'artifact-checksum-mismatch', 'dns-failure'],
    summaries: ['The package manager failed: {detail}'],
    steps: {
      any: [
        'Read the package manager’s output: `{bootstrapLog}`',
        'For a lock, wait for it: `apt-get -o DPkg::Lock::Timeout=300 install`. For a key or version, update the repository definition.',
        'Bake the packages into the image, so that joining needs no mirror.',
      ],
    },
    signatures: [
      ...proof(
        { except: /Waiting for cache lock/i },
        /Could not (?:get lock|open lock file) \/var|Unable to (?:acquire the dpkg frontend lock|lock (?:the administration )?directory)/,
        /dpkg was interrupted|dpkg: error(?: processing|:)|Sub-process \/usr\/bin\/dpkg returned an error/,
        /E: Version .{0,80}was not found|have unmet dependencies|held broken packages/,
        /Unable to find a match: |Error: Nothing to do|nothing provides |conflicting requests|Transaction (?:check|test) error|Depsolve Error/,
        /GPG check FAILED|Public key for .{0,160}is not installed|repomd\.xml (?:GPG )?signature (?:could not be verified|verification error)/,
        /can't create transaction lock|rpmdb open failed|Failed to obtain the transaction lock/,
        /E: (?:Malformed (?:entry|line)|Conflicting values set|Unmet dependencies|Type .{0,60}is not known)/,
        /E: (?:Packages were downgraded|Held packages were changed|There were unauthenticated)/,
      ),
      ...sign(
        /NO_PUBKEY|EXPKEYSIG|KEYEXPIRED|no valid OpenPGP data found|following signatures (?:were invalid|couldn't be verified)/,
        /One of the configured repositories failed|Cannot find a valid baseurl|Failed to download metadata for repo|No more mirrors to try/,
        /No package \S+ available|No match for argument|No package matching|Error: Package: |Problem: (?:package|cannot install|problem with)/,
        /error update packages|\[Errno 2\] No such file or directory: '\/var\/cache\/(?:dnf|yum)/,
        /Failed to update apt cache|error fetching the list of available packages|Cannot retrieve (?:repository metadata|metalink)/,
        /Failed to install (?:the following )?packages|Error unpacking rpm package|error: Failed dependencies/,
      ),
      ...hint(
        /Failed to run module package.update|Running module package.update.{0,200}failed|Package (?:update|upgrade) failed/,
      ),
      ...hint(
        { unless: ['packages-installed', 'kubelet-running'] },
        /Waiting for cache lock|Another app is currently holding the yum lock/,
      ),
      // A failed update of the package lists leads to these too.
      ...proof(
        { shallow: true },
        /Unable to locate package|has no installation candidate|E: ?The repository .{0,200}is not signed|error installing package/,
      ),
      ...sign(
        /GPG keys listed for the|conflicts with file from package|error: cannot install "|error: snap "\S+" (?:not found|has )/,
      ),
      ...sign(/^Topic \S+ is not found/),
      ...sign(
        /E: (?:Packages need to be removed|Repository .{0,200}changed its|Unable to correct problems)/,
        /System management is locked by|Protected multilib versions|matches were filtered out by (?:exclude|modular)/,
        /too early for operation, device not yet seeded|no repositories available through subscriptions|There are no enabled repos/,
      ),
    ],
  },
  {
    id: 'image-pull-failed',
    stage: 'download',
    title: 'A system image cannot be pulled',
    meaning: 'The sandbox, CNI or another system image cannot be pulled.',
    replace: 'no',
    outlives: 'registration',
    yieldsTo: ['artifact-geo-blocked', 'dns-failure', 'disk-full', 'instance-credentials-missing'],
    summaries: ['The system image {image} cannot be pulled: {detail}', 'A system image cannot be pulled: {detail}'],
    steps: {
      eks: [
        'The node role needs ECR read access, and a private subnet needs a NAT gateway or ecr.api, ecr.dkr and s3 endpoints.',
      ],
      'eks-al2023': [
        'localhost/kubernetes/pause ships in the AMI and cannot be pulled: do not prune it or hide /var/lib/containerd under a mount.',
      ],
      kubeadm: ['List the images that this version needs: `kubeadm config images list`'],
      any: [
        'Try it on the instance: `crictl pull {image}`',
        'Check the tag, the route to the registry and its credentials.',
      ],
    },
    signatures: [
      ...proof(
        { shallow: true },
        /failed to (?:get|pull) sandbox image|failed pulling image "[^"]{0,200}pause|\[ERROR ImagePull\]/,
      ),
      ...sign({ needs: ['pause-pull'] }, /kubelet\.service: start-pre operation timed out/),
      ...sign(
        /Failed to start .{0,40}(?:pull sandbox image|sandbox-image)|sandbox-image\.service: (?:Failed|Main process exited.{0,30}FAILURE)/,
      ),
      ...sign({ wrapper: true }, /Unable to retrieve the ECR password/),
      ...sign(/No such image: \S*pause\b/),
      ...hint({ unless: ['ready'] }, /failed to (?:extract layer|register layer)/),
    ],
  },
];
