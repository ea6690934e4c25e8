import { CONSOLE } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const bootFailure: CauseDefinition = {
  id: 'boot-failure',
  stage: 'boot',
  title: 'The machine did not boot',
  meaning: 'A kernel panic, emergency mode, or a filesystem that will not mount.',
  replace: 'sibling',
  summaries: ['The operating system did not finish booting: {detail}'],
  steps: {
    any: [
      CONSOLE,
      'Check that the AMI suits the instance type, and that each extra mount in /etc/fstab has `nofail`.',
      'If the AMI changed lately, go back to the last one that booted.',
    ],
  },
  signatures: [
    ...proof({ fatal: true }, /Kernel panic - not syncing/),
    ...proof(
      { fatal: true, wrapper: true },
      /(?:Welcome to|You are in|Entering) emergency mode|Reached target .{0,24}Emergency Mode/,
      /Started .{0,32}Emergency Shell|Press Enter for (?:emergency shell|maintenance)|Give root password for maintenance/,
      /Dropping to a shell|Press enter to exit GRUB|grub rescue>|Entering rescue mode/,
    ),
    ...proof(
      /VFS: (?:Unable to mount root|Cannot open root device)|Gave up waiting for root/,
      /UEFI Interactive Shell|could not read the boot disk/,
      /invalid GPT signature|Reading or updating the GPT failed|No bootable (?:device|option)|not a bootable disk/,
      /UNEXPECTED INCONSISTENCY|Failed to mount (?:sysroot\.mount - )?\/sysroot|Failed to start .{0,32}Switch Root/,
      /Warning: Could not boot|you need to load the kernel first|Failed to boot both default and fallback/,
      /dm-verity device corrupted|verity: .{0,40}is corrupted|Failed to load SELinux policy.{0,12}freezing/,
    ),
    ...sign(
      /Dependency failed for .{0,20}(?:Local File Systems|Initrd Root File System|\/sysroot)/,
      /dracut-initqueue.{0,20}timeout|Freezing execution|Cannot open access to console, the root account is locked/,
      /Failed to start .{0,40}(?:File System Check|Prepare Local Filesystem|Resize Data Partition)/,
      /Metadata corruption detected|Unmount and run xfs_repair|Corruption of in-memory data|error: no such partition/,
      /BUG: (?:unable to handle (?:kernel|page)|kernel NULL pointer)|kernel BUG at |BdsDxe: failed to load/,
    ),
    ...hint(/Timed out waiting for device (?!.{0,20}tty)|\[FAILED\] Failed to mount|Ignition failed/),
    ...sign(
      /dropped (?:in)?to an? (?:recovery|emergency|rescue) shell|Exiting PID 1\b|Failed to (?:allocate manager object|mount API filesystems)/,
      /ALERT! .{0,120}does not exist|Warning: \/dev\/\S+ does not exist|(?:Root device .{0,80}doesn't exist|number of root device)/,
      /error: file '\S*(?:grub|vmlinuz|initr)\S*' not found|mount_block_root\+0x|No (?:working )?init found/,
    ),
    ...hint({ wrapper: true }, /Failed to start .{0,40}Ignition \((?:disks|mount|files)\)/),
    ...hint(/general protection fault.{0,80}\[#\d|Internal error: Oops/),
    ...proof(
      /Unable to boot - please use a kernel|FATAL: kernel too old|xc_dom_parse_image returned|ERROR Invalid kernel/,
    ),
    ...sign(
      /^Error \d{1,2}: (?:Unknown boot failure|File not found|Invalid or unsupported executable|Cannot mount selected)/,
    ),
  ],
};
