import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { CONSOLE } from '../steps.js';

export const networkDown: CauseDefinition = {
  id: 'network-down',
  stage: 'boot',
  title: 'The network never came up',
  meaning: 'The machine’s own network interface got no link, address or route.',
  replace: 'sibling',
  summaries: ['The machine’s own network did not come up: {detail}'],
  steps: [
    CONSOLE,
    {
      os: ['linux'],
      say: 'Check that the image has the machine’s network driver, and no saved MAC address or interface name from its build.',
    },
    { os: ['linux'], say: 'From the serial console: `ip address; ip route; networkctl status`' },
    'Check that the subnet’s DHCP works for other machines, and that the primary interface is attached.',
  ],
  signatures: [
    ...proof(
      [
        /No DHCPOFFERS received\.|!!Route info failed|Unable to find a system nic for |Did not find a fallback interface on distro/,
        'dhclient[612]: No DHCPOFFERS received.',
        'ci-info: !!!!!!!!Route info failed!!!!!!!!',
        "ValueError: Unable to find a system nic for {'type': 'physical'}",
        'dhcp.py[WARNING]: Did not find a fallback interface on distro: ubuntu.',
      ],
      [
        /Device \w+ (?:does not seem to be present|has different MAC address than expected)|Not all expected physical devices present: |gave up waiting for a network device\./,
        'Bringing up interface eth0:  Device eth0 has different MAC address than expected, ignoring.',
        "RuntimeError: Not all expected physical devices present: {'02:aa:bb:cc:dd:ee'}",
        'cloud-init-nonet[134.10]: gave up waiting for a network device.',
      ],
    ),
    ...sign(
      [
        /Failed to start .{0,30}(?:Raise network interfaces|Bring up\/down networking|wicked|Network (?:Service|Configuration)|Generate network configuration)/,
        '[FAILED] Failed to start networking.service - Raise network interfaces.',
      ],
      [
        /(?:eth|en)\w+: (?:Could not set (?:DHCPv4|route|NDisc).{0,40}(?:timed out|unreachable)|DHCP lease lost)|^(?:eth0|ens5): Failed$/,
        'systemd-networkd[400]: ens5: Could not set DHCPv4 address: Connection timed out',
        'systemd-networkd[400]: ens5: Failed',
      ],
      [
        /Failed to bring up (?:eth|en)\w+\.?$|Cannot find device "(?:eth|en)\w+"|dhcp4 \(\w+\): request timed out|Failed to obtain DHCP lease/,
        'ifup[500]: ifup: failed to bring up eth0',
        'ifup[500]: Cannot find device "eth0"',
        'NetworkManager[600]: <warn>  [1740823200.1] dhcp4 (eth0): request timed out',
        'cloud-init[700]: Failed to obtain DHCP lease (iface=eth0)',
      ],
      [
        /no default routes found in "|unable to select an IP from default routes|ci-info: \| +(?:eth0|ens\d|enX0) +\| +False +\|/,
        'can\'t get ip address of node worker-1. error: no default routes found in "/proc/net/route" or "/proc/net/ipv6_route"',
        'error: unable to select an IP from default routes.',
        'ci-info: |  ens5  | False |     .     |     .     |   .   | 02:aa:bb:cc:dd:ee |',
      ],
    ),
    ...sign({ exclusive: true, earlyBoot: true }, [
      /dial udp \S+:(?:53|123): connect: network is unreachable/,
      'lookup time.example.com on 10.0.0.2:53: dial udp 10.0.0.2:53: connect: network is unreachable',
    ]),
    ...hint(
      [
        /^(?:ping: )?connect: Network is unreachable|RTNETLINK answers: Network is unreachable|DHCP request\/renew failed/,
        'ping: connect: Network is unreachable',
        'RTNETLINK answers: Network is unreachable',
        '[talos] DHCP request/renew failed {"link": "eth0"}',
      ],
      [
        /Failed to start .{0,44}(?:Wait for Network|Network Manager Wait Online)|Timeout occurred while waiting for network connectivity|systemd-networkd-wait-online\S* Event loop failed/,
        '[FAILED] Failed to start Wait for Network to be Configured.',
        'systemd-networkd-wait-online[410]: Timeout occurred while waiting for network connectivity.',
        'systemd-networkd-wait-online[410]: Event loop failed: Connection timed out',
      ],
    ),
  ],
};
