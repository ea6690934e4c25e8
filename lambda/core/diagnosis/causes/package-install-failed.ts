import { FAILED_DOWNLOADS } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { BOOTSTRAP_LOG } from '../steps.js';

export const packageInstallFailed: CauseDefinition = {
  id: 'package-install-failed',
  stage: 'download',
  title: 'A package did not install',
  meaning: 'apt, yum or dnf failed on a lock, a dependency or a signature.',
  replace: 'sibling',
  yieldsTo: [...FAILED_DOWNLOADS, 'artifact-checksum-mismatch', 'dns-failure'],
  summaries: ['The package manager failed: {detail}'],
  steps: [
    {
      when: /\block/i,
      say: 'Another process, often unattended-upgrades, holds the lock at boot. Wait for it, as `apt-get -o DPkg::Lock::Timeout=300` does, or disable it in the image.',
    },
    {
      when: /dpkg was interrupted|exit status 100/i,
      say: 'If an earlier install was cut short, finish it before the next: `dpkg --configure -a`',
    },
    {
      when: /GPG|PGP|signature|signed|Public key/i,
      say: 'Fetch the repository’s current signing key in the user data.',
    },
    {
      when: /was not found|locate package|no installation cand|No (?:match|package)|find a match/i,
      say: 'Check the package’s name and version, and that the lists were updated from the right repository first.',
    },
    {
      when: /repositories failed|baseurl|metadata|mirrors|metalink/i,
      say: 'Check that the machine can reach the repository. Amazon Linux serves its own from S3, so an S3 endpoint’s policy must allow those buckets.',
    },
    BOOTSTRAP_LOG,
    'Bake the packages into the image, so that joining needs no mirror.',
  ],
  signatures: [
    ...proof(
      { except: /Waiting for cache lock/i },
      [
        /E: ?(?:Could not (?:get lock|open lock file) \/var|Unable to (?:acquire the dpkg frontend lock|lock (?:the administration )?directory))/,
        'E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1200 (apt-get)',
      ],
      [
        /E: ?(?:dpkg was interrupted|Sub-process \/usr\/bin\/dpkg returned an error)|dpkg: error(?: processing|:)/,
        "E: dpkg was interrupted, you must manually run 'dpkg --configure -a' to correct the problem.",
        'dpkg: error processing package kubelet (--configure):',
      ],
      [
        /E: ?(?:Version .{0,80}was not found|Unmet dependencies|Unable to correct problems)|The following packages have unmet dependencies:/,
        "E: Version '1.29.0-00' for 'kubelet' was not found",
        'The following packages have unmet dependencies:',
      ],
      [
        /E: ?(?:Malformed (?:entry|line)|Conflicting values set|Type .{0,60}is not known|Packages were downgraded|Held packages were changed|There were unauthenticated)/,
        'E: Conflicting values set for option Signed-By regarding source https://deb.example.com/ stable',
      ],
      [
        /Error: (?:Unable to find a match: |Nothing to do$|GPG check FAILED)|- (?:nothing provides \S|conflicting requests$)|Transaction (?:check|test) error:|Depsolve Error occur/,
        'Error: Unable to find a match: kubelet-1.99.0',
        '- nothing provides conntrack needed by kubelet-1.30.0',
        'Transaction check error:',
        '"msg": "Depsolve Error occurred: Problem: cannot install the best candidate"',
      ],
      [
        /Public key for \S+ is not installed|repomd\.xml (?:GPG )?signature (?:could not be verified|verification error)/,
        'Public key for kubelet-1.30.0.x86_64.rpm is not installed',
        '[Errno -1] repomd.xml signature could not be verified for kubernetes',
      ],
      [
        /can't create transaction lock on |Error: rpmdb open failed/,
        "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Resource temporarily unavailable)",
        'Error: rpmdb open failed',
      ],
    ),
    // A failed update of the package lists leads to these too.
    ...proof({ shallow: true }, [
      /E: ?(?:Unable to locate package|Package '\S+' has no installation candidate|The repository .{0,200}is not signed)|error installing package "/,
      'E: Unable to locate package socat',
      'error running task "Package/socat": error installing package "socat": exit status 100',
    ]),
    ...sign(
      [
        /The following signatures (?:were invalid|couldn't be verified)|gpg: no valid OpenPGP data found|The GPG keys listed for the "/,
        'W: GPG error: https://deb.example.com stable InRelease: The following signatures were invalid: EXPKEYSIG 0A1B2C3D',
        'gpg: no valid OpenPGP data found.',
        'The GPG keys listed for the "Kubernetes" repository are already installed but they are not correct for this package.',
      ],
      [
        /One of the configured repositories failed \(|Cannot find a valid baseurl for repo|Failed to download metadata for repo|No more mirrors to try|Cannot retrieve (?:repository metadata|metalink)/,
        'One of the configured repositories failed (Kubernetes),',
        'Cannot find a valid baseurl for repo: base/7/x86_64',
        "Error: Failed to download metadata for repo 'kubernetes': Cannot download repomd.xml",
        'socat-1.7.3.x86_64: [Errno 256] No more mirrors to try.',
        'Cannot retrieve metalink for repository: epel/x86_64. Please verify its path and try again',
      ],
      [
        /No package \S+ available\.|No match for argument: |No package matching '|Error: Package: |Problem(?: \d)?: (?:package|cannot install|problem with)/,
        'No package kubelet-1.99.0 available.',
        'No match for argument: kubelet-1.99.0',
        '"msg": "No package matching \'kubelet\' is available"',
        'Error: Package: kubelet-1.30.0.x86_64 (kubernetes)',
        'Problem: package containerd.io-1.7.0 requires container-selinux, but none of the providers can be installed',
      ],
      [
        /error (?:update packages|fetching the list of available packages): |Failed to update apt cache: |Failed to install (?:the following )?packages: /,
        'error running task "UpdatePackages": error update packages: exit status 100',
        '"msg": "Failed to update apt cache: unknown reason"',
        "util.py[WARNING]: Failed to install packages: ['socat']",
      ],
      [
        /Error unpacking rpm package \S|error: Failed dependencies:|file \S+ from install of \S+ conflicts with file from package|\[Errno 2\] No such file or directory: '\/var\/cache\/(?:dnf|yum)/,
        'Error unpacking rpm package kubelet-1.30.0.x86_64',
        'error: Failed dependencies:',
        'file /usr/bin/runc from install of containerd.io-1.6 conflicts with file from package runc-1.1',
        "[Errno 2] No such file or directory: '/var/cache/dnf/amazonlinux-0a1b/packages/jq.rpm'",
      ],
      [
        /error: (?:cannot install "|snap "\S+" (?:not found|has )|too early for operation, device not yet seeded)|E: ?(?:Packages need to be removed|Repository .{0,200}changed its)/,
        'error: too early for operation, device not yet seeded or device model not acknowledged',
        "E: Repository 'https://deb.example.com stable InRelease' changed its 'Origin' value from 'a' to 'b'",
      ],
      [
        /Protected multilib versions: |All matches were filtered out by (?:exclude|modular)|There are no enabled repos|System management is locked by the application/,
        'Error: Protected multilib versions: libseccomp-2.5.i686 != libseccomp-2.3.x86_64',
        'All matches were filtered out by exclude filtering for argument: kubelet',
        'There are no enabled repos.',
        'System management is locked by the application with pid 812 (zypper).',
      ],
    ),
    ...hint([
      /(?:Failed to run|Running) module package.update.{0,200}failed|Package (?:update|upgrade) failed$/,
      'util.py[WARNING]: Running module package-update-upgrade-install (<module>) failed',
      'util.py[WARNING]: Package update failed',
    ]),
    ...hint({ unless: ['packages-installed', 'kubelet-running'] }, [
      /Waiting for cache lock: |Another app is currently holding the yum lock;/,
      'Waiting for cache lock: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1200',
      'Another app is currently holding the yum lock; waiting for it to exit...',
    ]),
  ],
};
