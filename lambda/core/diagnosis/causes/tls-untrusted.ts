import { proof, sign, type CauseDefinition } from '../definition.js';

export const tlsUntrusted: CauseDefinition = {
  id: 'tls-untrusted',
  stage: 'connect',
  title: 'The API’s certificate is not trusted',
  meaning: 'The CA or CA hash is wrong, or the endpoint’s name is not in its certificate.',
  replace: 'no',
  yieldsTo: ['proxy-misconfigured'],
  summaries: ['The certificate of {host} is not trusted: {detail}', 'A certificate is not trusted: {detail}'],
  steps: [
    {
      when: /is valid for|is not valid for|IP SANs/i,
      say: 'Join by a name that the certificate holds, or add this one to it (certSANs on kubeadm and Talos, tls-san on k3s and RKE2).',
    },
    {
      installer: ['kubeadm'],
      when: /pinned|hash/i,
      say: 'Put the current CA hash in the user data: `kubeadm token create --print-join-command`',
    },
    {
      otherwise: true,
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'Check that the name, CA and endpoint in the user data are all of one cluster: `aws eks describe-cluster --name {cluster} --query "cluster.[endpoint,certificateAuthority]" --region {region}`',
    },
    {
      otherwise: true,
      installer: ['k3s'],
      say: 'Take the token, which holds the CA’s hash, from the server’s /var/lib/rancher/k3s/server/node-token.',
    },
    {
      otherwise: true,
      installer: ['rke2'],
      say: 'Take the token, which holds the CA’s hash, from the server’s /var/lib/rancher/rke2/server/node-token.',
    },
    {
      otherwise: true,
      not: ['eks', 'k3s', 'rke2'],
      say: 'Give the machine the CA that signed the server’s certificate. One from an earlier cluster may be left in the image or user data.',
    },
    'See who issued it, and for which names: `openssl s_client -connect {address} </dev/null | openssl x509 -noout -issuer -ext subjectAltName`',
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /cluster CA found in cluster-info ConfigMap is invalid|none of the public keys .{0,200}are pinned/,
        'cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "sha256:77aa" are pinned',
      ],
      [
        /token CA hash does not match|invalid discovery token CA certificate hash/,
        'token CA hash does not match the Cluster CA certificate hash: 77aa != 88bb',
        'invalid discovery token CA certificate hash: unknown format',
      ],
    ),
    ...sign([
      /unable to load root certificates|does not contain any valid RSA or ECDSA certificates|CA cert validation failed: .{0,200}x509/,
      'unable to load root certificates: unable to parse bytes as PEM block',
      'data does not contain any valid RSA or ECDSA certificates',
      'CA cert validation failed: Get "https://10.0.0.5:6443/cacerts": x509: certificate signed by unknown authority',
    ]),
    ...proof({ exclusive: true }, [
      /does not match given --ca-checksum/,
      '[ERROR]  Configured cacerts checksum (77aa) does not match given --ca-checksum (88bb)',
    ]),
    ...sign([
      /identity of the API Server: (?:encoding\/hex|expected a 32 byte|invalid hash, expected|unknown hash format)/,
      "couldn't validate the identity of the API Server: expected a 32 byte SHA-256 hash, found 16 bytes",
    ]),
  ],
};
