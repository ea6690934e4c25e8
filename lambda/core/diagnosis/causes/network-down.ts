import { CONSOLE } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const networkDown: CauseDefinition = {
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
};
