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
  steps: [
    'Unless it should go through the proxy, add {host} to NO_PROXY. If it should, allow it there.',
    {
      os: ['linux'],
      say: 'See the proxy settings in use: `systemctl show containerd kubelet -p Environment; grep -i proxy /etc/environment`',
    },
    { os: ['bottlerocket'], say: 'See the proxy settings in use: `apiclient get settings.network`' },
    'Keep the API endpoint, 169.254.169.254, localhost, and the network’s and the services’ ranges in NO_PROXY.',
    'Check that the proxy is reachable, and accepts the credentials.',
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /proxyconnect tcp|Proxy Authentication Required|from proxy after CONNECT|CONNECT tunnel failed|Proxy CONNECT aborted/,
        'proxyconnect tcp: dial tcp 10.0.0.9:8080: i/o timeout',
        '407 Proxy Authentication Required',
        'curl: (56) Received HTTP code 403 from proxy after CONNECT',
        'curl: (56) CONNECT tunnel failed, response 403',
        'curl: (56) Proxy CONNECT aborted',
      ],
      [
        /(?:Cannot|Unable to) connect to proxy|Failed to connect to proxy(?: URL|[\w.-]* port)|Tunnel connection failed|Proxy tunneling failed|ProxyError\b/,
        "ProxyError('Cannot connect to proxy.', timeout('timed out'))",
        'Failed to connect to proxy URL: "http://proxy.example.com:8080"',
        'OSError: Tunnel connection failed: 403 Forbidden',
        'Proxy tunneling failed: Forbidden',
      ],
      [
        /(?:Could ?n.t|Could not) resolve proxy|Invalid response from proxy|Unsupported proxy|invalid proxy address/,
        'curl: (5) Could not resolve proxy: proxy.example.com',
        'Invalid response from proxy: HTTP/1.1 403 Forbidden',
        'unsupported proxy scheme "htp"',
        'invalid proxy address "proxy example": invalid character',
      ],
      [
        /Proxy request sent, awaiting response\.\.\. (?:403|50\d)|Failed to connect to \S+ port 3128/,
        'Proxy request sent, awaiting response... 403 Forbidden',
        'curl: (7) Failed to connect to 10.0.0.9 port 3128: Connection refused',
      ],
      [
        /X-Squid-Error|ERR_ACCESS_DENIED|generated .{0,80}\(squid|unsuccessful tunnel/,
        'X-Squid-Error: ERR_ACCESS_DENIED 0',
        'Generated Sat, 01 Mar 2025 10:00:00 GMT by proxy (squid/5.7)',
        'pluto[1200]: unsuccessful tunnel (HTTP/1.1 403)',
      ],
    ),
    // Go reports a refused CONNECT as the bare status text after the URL.
    ...proof({ exclusive: true }, [
      /(?:Get|Post|Head|Put|Patch) "?https:\/\/[^\s"]{1,400}"?: (?:Forbidden|Bad Gateway|Service Unavailable|Gateway Time-?out|Method Not Allowed|authenticationrequired|URLBlocked)/,
      'Get "https://10.0.0.5:6443/api/v1/nodes": Forbidden',
    ]),
    ...sign([
      /Unable to connect to the server: (?:Forbidden|Service Unavailable|Bad Gateway)/,
      'Unable to connect to the server: Forbidden',
    ]),
    ...sign({ needs: ['proxy-in-use'] }, [
      /first record does not look like a TLS handshake|server gave HTTP response to HTTPS/,
      'tls: first record does not look like a TLS handshake',
      'http: server gave HTTP response to HTTPS client',
    ]),
    ...proof({ exclusive: true }, [
      /(?:status(?: ?code)?|returned error|HTTP error):? 407\b/,
      'curl: (22) The requested URL returned error: 407',
    ]),
  ],
};
