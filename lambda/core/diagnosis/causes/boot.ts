import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const CONSOLE =
  'Read the console: `aws ec2 get-console-output --instance-id {instance} --latest --output text --region {region}`';
const JOIN_PROGRAMS =
  /\((?:kubelet|containerd|dockerd|crio|nodeup|nodeadm|kubeadm|k3s|rke2|k0s|cloud-init|yum|dnf|apt|etcd|kube-apiserver)/i;
const NOT_DISK_SPACE = /inotify|\/sys\/fs\/cgroup|watch(?:er|ing)?\b|keyring|session key|\bbpf\b/i;

export const BOOT_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'instance-impaired',
    stage: 'boot',
    title: 'Instance impaired',
    meaning: 'Status checks fail, or the kernel reports hardware, NVMe or ENA faults.',
    replace: 'yes',
    outlives: 'registration',
    summaries: ['The instance or its host is faulty: {detail}'],
    steps: {
      any: [
        'Confirm it: `aws ec2 describe-instance-status --instance-ids {instance} --region {region}`',
        'Replace the instance, or stop and start it to move it to another host.',
      ],
    },
    signatures: [
      ...proof(
        /Keep alive watchdog timeout|Found a Tx that wasn't completed on time|ena .{0,40}Trigger reset is on/,
        /ena\w* .{0,60}(?:Reset attempt failed|Device reset failed|Can ?not reset device|admin queue is not)/,
        /ena device (?:didn't|doesn't) send (?:a|any) completion|ENA device init failed|number of lost tx completions/,
        /NETDEV WATCHDOG: .{0,80}timed out/,
        /nvme\d.{0,60}(?:QID \d+ timeout|controller is down|Removing after probe failure|Device not ready)/,
        /Machine check (?:exception|error)|Fatal (?:local )?machine check|Uncorrect\w+ (?:hardware )?memory error/,
      ),
      ...sign(
        { except: /dev (?:fd|sr|loop)\d/i },
        /I\/O error,? (?:on )?dev(?:ice)? |critical medium error|rejecting I\/O to offline device/,
      ),
      ...sign(
        /BUG: soft lockup|Watchdog detected hard LOCKUP|self-detected stall on CPU|detected stalls on CPUs/,
        /reachability check failed|(?:system|instance) status checks? (?:has |have )?(?:failed|failure)/,
        /(?:System|Instance|AttachedEbs) ?Status\W{1,6}impaired|"Status": "impaired"|StatusCheckFailed/,
        /degradation of the underlying hardware|running on degraded hardware|Server\.InternalError: Internal error on launch/,
      ),
      ...sign(
        /\[Hardware Error\]: CPU|GPU has fallen off the bus|Reading reg failed for timeout|hardware memory corruption/,
      ),
      ...hint(/blocked for more than \d+ seconds/),
      ...sign(/TX hasn't completed, qid/),
      ...hint(/Detected aborted journal|\): Remounting filesystem read-only/),
    ],
  },
  {
    id: 'disk-full',
    stage: 'boot',
    title: 'Disk full',
    meaning: 'A filesystem has no space left.',
    replace: 'no',
    outlives: 'registration',
    summaries: ['A filesystem is full: {detail}'],
    steps: {
      bottlerocket: ['Enlarge the data volume (/dev/xvdb), not the OS volume, in the launch template.'],
      any: [
        'Find the full filesystem: `df -h; df -i`',
        'Enlarge the volume in the launch template, and check that the partition grows at boot: `lsblk`',
      ],
    },
    signatures: [
      ...proof({ except: NOT_DISK_SPACE }, /no space left(?: on d|\W*$)/, /disk quota exceeded/),
      ...proof(
        /don't have enough free space in|not enough space on the disk|Insufficient space in download directory/,
        /needs \d+ ?\wB (?:more space )?on the \S+ filesystem|more space needed on the \S+ filesystem/,
      ),
      ...sign(
        /^\/dev\/(?!loop|dm-|sr|root \S+M )\S+ .{0,50} 100% \/(?:var\S*|tmp|opt|local)?$/,
        /NodeHasDiskPressure|Attempting to reclaim ephemeral-storage/,
        /KubeletHasDiskPressure|kubelet has disk pressure|node was low on resource: ephemeral-storage/,
        /failed to garbage collect required amount of images|must evict pod\(s\) to reclaim.{0,20}ephemeral-storage/,
      ),
      ...hint(/Disk usage on image filesystem is .{0,30}over the high threshold/),
      // What a short write looks like to a program that does not say why.
      ...hint(/Wrote only \d+ of \d+ bytes|curl: \(23\) Fail/),
    ],
  },
  {
    id: 'out-of-memory',
    stage: 'boot',
    title: 'Out of memory',
    meaning: 'The bootstrap, the kubelet or the container runtime was killed for lack of memory.',
    replace: 'no',
    outlives: 'registration',
    summaries: ['The kernel killed {process} for lack of memory.', 'The machine ran out of memory: {detail}'],
    steps: {
      any: [
        'See what was killed: `journalctl -k -b --grep "Killed process"`',
        'Use an instance type with more memory, or run less in user data.',
      ],
    },
    signatures: [
      ...proof({ with: JOIN_PROGRAMS }, /Kill(?:ed)? process \d+ \((?<process>[^)]{1,40})\)/),
      ...proof(
        { exclusive: true },
        /not syncing: (?:Out of memory|System is deadlocked on memory)/,
        /(?:kubelet|containerd|docker|k3s|rke2|k0s|cloud-final|nodeadm|kops)[\w-]{0,20}\.service: .{0,50}(?:OOM killer|oom-kill)/,
        /fatal error: (?:runtime: )?(?:out of memory|cannot allocate memory)/,
      ),
      ...sign({ except: /cgroup out of memory/i }, /Out of memory: Kill(?:ed)? process \d+ \((?<process>[^)]{1,40})\)/),
      ...sign(
        /System OOM encountered|fork\b.{0,80}cannot allocate memory|\[Errno 12\] Cannot allocate|^MemoryError/,
        /line \d+: +\d+ Killed +(?:sudo )?\S/,
      ),
      ...hint({ unless: ['workload-oom'] }, /invoked oom-killer/),
      ...sign({ unless: ['workload-oom'] }, /Killed process \d+ \((?<process>[^)]{1,40})\)|global_oom/),
    ],
  },
  {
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
  },
  {
    id: 'network-down',
    stage: 'boot',
    title: 'The network never came up',
    meaning: 'The machine’s own network interface got no link, address or route.',
    replace: 'sibling',
    summaries: ['The machine’s own network did not come up: {detail}'],
    steps: {
      any: [
        CONSOLE,
        'Check that the image has the ENA driver, and no saved MAC address or interface name from its build.',
        'From the serial console: `ip address; ip route; networkctl status`',
      ],
    },
    signatures: [
      ...proof(
        /gave up waiting for a network device/,
        /No DHCPOFFERS received|Route info failed|Unable to find a system nic|Did not find a fallback interface/,
        /Device \w+ (?:does not seem to be present|has different MAC address)|Not all expected physical devices present/,
      ),
      ...sign(
        /Failed to start .{0,30}(?:Raise network interfaces|Bring up\/down networking|wicked|Network (?:Service|Configuration))/,
        /Failed to start .{0,30}Generate network configuration|Failed to bring up (?:eth|en)\w+/,
        /Could not set (?:DHCPv4|route|NDisc).{0,40}(?:timed out|unreachable)|DHCP lease lost|No lease, failing/,
        /dhcp4? \(\w+\): request timed out|Failed to obtain DHCP lease|Determining IP information for \w+\W+failed/,
        /no default routes? found|unable to select an IP from default routes|Cannot find device "(?:eth|en)\w+"/,
        /^(?:eth0|ens5): Failed$|ci-info: \| +(?:eth0|ens\d|enX0) +\| +False +\|/,
      ),
      ...sign({ exclusive: true, earlyBoot: true }, /dial udp \S+:(?:53|123): connect: network is unreachable/),
      ...hint(
        /^(?:ping: )?connect: Network is unreachable|RTNETLINK answers: Network is unreachable/,
        /Failed to start .{0,44}(?:Wait for Network|Network Manager Wait Online)/,
        /Timeout occurred while waiting for network connectivity|request\/renew failed/,
      ),
      ...hint(/wait-online.{0,20}Event loop failed/),
    ],
  },
  {
    id: 'imds-unreachable',
    stage: 'boot',
    title: 'Instance metadata unreachable',
    meaning: 'The instance metadata service is unreachable, disabled, or refuses the request.',
    replace: 'sibling',
    yieldsTo: ['proxy-misconfigured'],
    summaries: ['The machine could not read its instance metadata: {detail}'],
    steps: {
      any: [
        'Check that the endpoint is on, and the hop limit 2 if containers need it: `aws ec2 describe-instances --instance-ids {instance} --query "Reservations[].Instances[].MetadataOptions" --region {region}`',
        'A 401 means that tokens (IMDSv2) are required and the caller sends none: update it.',
        'Keep 169.254.169.254 out of proxies and host firewall rules.',
      ],
    },
    signatures: [
      ...proof(
        /Giving up on md from|IMDS's HTTP endpoint is probably disabled|IMDS endpoint returned a 403/,
        /(?:Failed to fetch|Timed out fetching) (?:IMDSv2 session token|data from IMDS)|IMDS fetch failed after/,
        /Unable to get API token|Failed to get an IMDS token|Fatal error while requesting Ec2 IMDSv2/,
      ),
      ...sign(
        { except: /\b404\b|no EC2 (?:IMDS|instance) role|instance not found|instance metadata for node/i },
        /IMDS (?:request|session) failed|failed to (?:get|fetch|retrieve) .{0,50}(?:from|in) (?:IMDS|ec2 ?metadata)/,
        /EC2MetadataRequestError|failed to make EC2Metadata request|EC2 ?metadata (?:service )?is (?:not available|unavailable)/,
        /Failed to get metadata|Error: fetching metadata from provider|Failed to start .{0,30}Metadata (?:Hostname )?Agent/,
        /(?:unable to|failed to|could not|error) (?:query|fetch|read|retriev|get|determin)\w* .{0,60}(?:metadata service|instance metadata|AWS metadata)/,
      ),
      ...hint(/No instance datasource found|Used fallback datasource|No active metadata service found/),
      ...proof(
        { with: /169\.254\.169\.254/, exclusive: true, earlyBoot: true },
        /(?:GET error|PUT error|error sending request).{0,300}network is unreachable/,
      ),
      ...sign(/MetadataRetrievalError/),
    ],
  },
  {
    id: 'clock-skew',
    stage: 'boot',
    title: 'The clock is wrong',
    meaning: 'The machine’s clock is wrong, so certificates are not yet valid or signatures have expired.',
    replace: 'sibling',
    summaries: ['A clock is wrong: {detail}'],
    steps: {
      talos: ['Check time sync: `talosctl -n {node} time`'],
      any: [
        'Compare the clock with a good one, here and on the control plane: `date -u; chronyc tracking`',
        'Sync with 169.254.169.123, and start the bootstrap after time-sync.target.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /current time (?:.{0,40}is b(?:ef|e?\W*$)|19[67]\d)|(?<!or )(?:certificate|cert) (?:\S+ )?is not (?:yet valid|valid yet)/,
        /RequestTimeTooSkewed|Signature (?:expired|not yet current)|RequestExpired|Request has expired/,
        /Release file .{0,200}is not valid yet|difference between the request time and the (?:current|server's) time/,
        /certificate is not yet activated|Token used before issued|token (?:is )?not valid yet/,
      ),
      ...sign(
        /System clock wrong by -?\d{3}|clock (?:difference against peer|skew (?:too great|detected))|prober found high clock drift/,
      ),
      ...hint({ lasts: 120 }, /Waiting for time sync|time query error/),
    ],
  },
];
