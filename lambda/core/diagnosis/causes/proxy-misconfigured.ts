import { proof, sign, type CauseDefinition } from '../definition.js';

export const proxyMisconfigured: CauseDefinition = {
  id: 'proxy-misconfigured',
  stage: 'bootstrap',
  title: 'A proxy is in the way',
  meaning: 'A proxy refuses or intercepts the traffic.',
  replace: 'no',
  summaries: [
    'A proxy refused or intercepted the request to {host}: {detail}',
    'A proxy refused or intercepted traffic: {detail}',
  ],
  steps: {
    any: [
      'See the proxy settings in use: `systemctl show containerd kubelet -p Environment; grep -i proxy /etc/environment`',
      'Put the API endpoint, 169.254.169.254, localhost, and the VPC and service ranges in NO_PROXY.',
      'Check that the proxy is reachable, accepts the credentials and allows {host}.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /proxyconnect tcp|Proxy Authentication Required|from proxy after CONNECT|CONNECT tunnel failed|Proxy CONNECT aborted/,
      /(?:Cannot|Unable to) connect to proxy|Failed to connect to proxy(?: URL|[\w.-]* port)|Tunnel connection failed|Proxy tunneling failed|ProxyError\b/,
      /(?:Could ?n.t|Could not) resolve proxy|Invalid response from proxy|Unsupported proxy|invalid proxy address/,
      /Proxy request sent, awaiting response\.\.\. (?:403|50\d)|Failed to connect to \S+ port 3128/,
      /X-Squid-Error|ERR_ACCESS_DENIED|generated .{0,80}\(squid|unsuccessful tunnel/,
    ),
    // Go reports a refused CONNECT as the bare status text after the URL.
    ...proof(
      { exclusive: true },
      /(?:Get|Post|Head|Put|Patch) "?https:\/\/[^\s"]{1,400}"?: (?:Forbidden|Bad Gateway|Service Unavailable|Gateway Time-?out|Method Not Allowed|authenticationrequired|URLBlocked)/,
    ),
    ...sign(/Unable to connect to the server: (?:Forbidden|Service Unavailable|Bad Gateway)/),
    ...sign(
      { needs: ['proxy-in-use'] },
      /first record does not look like a TLS handshake|server gave HTTP response to HTTPS/,
    ),
    ...proof({ exclusive: true }, /(?:status(?: ?code)?|returned error|HTTP error):? 407\b/),
  ],
};
