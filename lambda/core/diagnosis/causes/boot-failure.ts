import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { CONSOLE } from '../steps.js';

export const bootFailure: CauseDefinition = {
  id: 'boot-failure',
  stage: 'boot',
  title: 'The machine did not boot',
  meaning: 'A kernel panic, emergency mode, or a filesystem that will not mount.',
  replace: 'sibling',
  summaries: ['The operating system did not finish booting: {detail}'],
  steps: [
    {
      os: ['linux'],
      when: /mergency|maintenance|Failed to mount|waiting for device|Local File Systems/i,
      say: 'Find the mount or unit that failed just before this line. Attach its volume, or give it `nofail` in /etc/fstab, by UUID, since NVMe device names change.',
    },
    {
      when: /GPT|GRUB|bootable|boot disk|UEFI|BdsDxe/i,
      say: 'The boot loader failed. Check that the image suits the instance type’s boot mode and disks, and try a type without an instance store.',
    },
    {
      when: /VFS|root (?:file system )?device/i,
      say: 'The kernel found no root filesystem. Boot the image’s own kernel, and check that it has the driver for the disk (NVMe on Nitro).',
    },
    CONSOLE,
    { not: ['auto-mode'], say: 'If the image changed lately, go back to the last one that booted.' },
  ],
  signatures: [
    ...proof({ fatal: true }, [
      /(?:end )?Kernel panic - not syncing: /,
      'Kernel panic - not syncing: Attempted to kill init! exitcode=0x00000100',
    ]),
    ...proof(
      { fatal: true, wrapper: true },
      // The collector's own line.
      [/^system state: emergency mode/, 'system state: emergency mode'],
      [
        /(?:Welcome to|You are in|Entering) emergency mode[.!]|Reached target .{0,24}Emergency Mode|Started .{0,32}Emergency Shell(?:\.|$)/,
        'You are in emergency mode. After logging in, type "journalctl -xb" to view',
        '[  OK  ] Reached target emergency.target - Emergency Mode.',
        '[  OK  ] Started emergency.service - Emergency Shell.',
      ],
      [
        /(?:Press Enter|Give root password) for (?:emergency shell|(?:system )?maintenance)|Dropping to a shell!|Press enter to exit GRUB|grub rescue>/,
        'Give root password for maintenance',
        'ALERT!  UUID=0b1c2d3e does not exist.  Dropping to a shell!',
        'Aborted. Press enter to exit GRUB.',
        'grub rescue>',
      ],
    ),
    ...proof(
      [
        /VFS: (?:Unable to mount root fs|Cannot open root device)|Gave up waiting for root (?:file system )?device/,
        'VFS: Cannot open root device "nvme0n1p1" or unknown-block(0,0): error -6',
        'Gave up waiting for root file system device.  Common problems:',
      ],
      [
        /UEFI Interactive Shell v\d|Boot failed: (?:could not read the boot disk|not a bootable disk)|No bootable (?:device\.|option or device was found)/,
        'UEFI Interactive Shell v2.2',
        'Boot failed: not a bootable disk',
        'No bootable device.',
      ],
      [
        /error: (?:invalid GPT signature|you need to load the kernel first)|Reading or updating the GPT failed!|Failed to boot both default and fallback entries/,
        'error: you need to load the kernel first.',
        'Reading or updating the GPT failed!',
        'Failed to boot both default and fallback entries.',
      ],
      [
        /UNEXPECTED INCONSISTENCY; RUN fsck|Failed to mount (?:sysroot\.mount - )?\/sysroot|Failed to start .{0,32}Switch Root|Warning: Could not boot\./,
        '/dev/nvme0n1p1: UNEXPECTED INCONSISTENCY; RUN fsck MANUALLY.',
        '[FAILED] Failed to mount sysroot.mount - /sysroot.',
        '[FAILED] Failed to start initrd-switch-root.service - Switch Root.',
        'dracut-initqueue[420]: Warning: Could not boot.',
      ],
      [
        /Restarting system with command 'dm-verity device corrupted|device-mapper: verity: .{0,40}is corrupted|Failed to load SELinux policy.{0,12}freezing/,
        "reboot: Restarting system with command 'dm-verity device corrupted'",
        'device-mapper: verity: 259:3: data block 1024 is corrupted',
        '[!!!!!!] Failed to load SELinux policy, freezing.',
      ],
      [
        /Unable to boot - please use a kernel|FATAL: kernel too old|xc_dom_parse_image returned -\d/,
        'Unable to boot - please use a kernel appropriate for your CPU.',
        'FATAL: kernel too old',
        'xc_dom_parse_image returned -1',
      ],
    ),
    ...sign(
      [
        /Dependency failed for .{0,30}(?:Local File Systems|Initrd Root File System|\/sysroot)|Failed to start .{0,60}(?:File System Check|Prepare Local Filesystem|Resize Data Partition)/,
        '[DEPEND] Dependency failed for local-fs.target - Local File Systems.',
        '[FAILED] Failed to start File System Check on /dev/nvme1n1.',
      ],
      [
        /Warning: dracut-initqueue:? timeout|Warning: \/dev\/\S+ does not exist|ALERT! \S+ does not exist/,
        'dracut-initqueue[420]: Warning: dracut-initqueue: timeout, still waiting for following initqueue hooks:',
        'dracut-initqueue[420]: Warning: /dev/disk/by-uuid/77aa does not exist',
        'ALERT!  LABEL=cloudimg-rootfs does not exist.',
      ],
      [
        /Freezing execution\.|Exiting PID 1\.\.\.|Failed to (?:allocate manager object|mount API filesystems)|Cannot open access to console, the root account is locked/,
        'systemd[1]: Freezing execution.',
        'Exiting PID 1...',
        '[!!!!!!] Failed to mount API filesystems.',
        'Cannot open access to console, the root account is locked.',
      ],
      [
        /XFS \([\w-]+\): .{0,40}(?:Metadata corruption detected|Unmount and run xfs_repair|Corruption of in-memory data)/,
        'XFS (nvme0n1p1): Corruption detected. Unmount and run xfs_repair',
      ],
      [
        /BUG: (?:unable to handle (?:kernel|page)|kernel NULL pointer dereference)|kernel BUG at \S+:\d+!|mount_block_root\+0x|No working init found\./,
        'BUG: kernel NULL pointer dereference, address: 0000000000000008',
        'kernel BUG at mm/slub.c:379!',
        '[    1.200000]  mount_block_root+0x23f/0x2e8',
        'No working init found.  Try passing init= option to kernel.',
      ],
      [
        /You are (?:now )?being dropped (?:in)?to an? (?:recovery|emergency) shell|Unable to determine major\/minor number of root device/,
        'You are being dropped to a recovery shell',
        "ERROR: Unable to determine major/minor number of root device '/dev/xvda1'.",
      ],
      [
        /error: (?:no such partition|file [`']\S*(?:grub|vmlinuz|initr)\S*' not found)|BdsDxe: failed to load Boot\d/,
        "error: file '/boot/vmlinuz-6.1.0' not found.",
        'BdsDxe: failed to load Boot0001 "UEFI Amazon Elastic Block Store" from PciRoot(0x0): Not Found',
      ],
      [
        /^Error \d{1,2}: (?:Unknown boot failure|File not found|Invalid or unsupported executable|Cannot mount selected)/,
        'Error 15: File not found',
      ],
    ),
    ...hint(
      [
        /Timed out waiting for device (?!.{0,20}tty)|\[FAILED\] Failed to mount|Ignition failed: /,
        '[ TIME ] Timed out waiting for device /dev/xvdf.',
        '[FAILED] Failed to mount /data.',
        'ignition[700]: Ignition failed: create partitions failed',
      ],
      [
        /general protection fault.{0,80}\[#\d|Internal error: Oops.{0,40}\[#\d/,
        'general protection fault: 0000 [#1] SMP PTI',
        'Internal error: Oops: 96000004 [#1] SMP',
      ],
    ),
    ...hint({ wrapper: true }, [
      /Failed to start .{0,40}Ignition \((?:disks|mount|files)\)/,
      '[FAILED] Failed to start Ignition (disks).',
    ]),
  ],
};
