import { FAILED_DOWNLOADS } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const packageInstallFailed: CauseDefinition = {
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
};
