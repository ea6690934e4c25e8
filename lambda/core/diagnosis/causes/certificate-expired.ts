import { proof, sign, type CauseDefinition } from '../definition.js';

export const certificateExpired: CauseDefinition = {
  id: 'certificate-expired',
  stage: 'connect',
  title: 'A certificate has expired',
  meaning: 'A certificate has expired.',
  replace: 'no',
  yieldsTo: ['clock-skew'],
  summaries: ['A certificate expired at {expiry}: {detail}', 'A certificate has expired: {detail}'],
  steps: [
    {
      os: ['linux'],
      say: 'Check the clock first, since one that runs ahead makes good certificates look expired: `date -u`',
    },
    {
      os: ['windows'],
      say: 'Check the clock first, since one that runs ahead makes good certificates look expired: `w32tm /query /status`',
    },
    'See whether it is the server’s certificate: `openssl s_client -connect {address} </dev/null | openssl x509 -noout -dates`',
    'If it is this machine’s own certificate, or one saved in its image, replace only this machine.',
    {
      installer: ['kubeadm'],
      say: 'If it is the control plane’s, run `kubeadm certs check-expiration` there, then `kubeadm certs renew all`, and restart its pods.',
    },
    {
      installer: ['k3s'],
      say: 'If it is a server’s, stop k3s on each in turn, run `k3s certificate rotate`, and start it.',
    },
    {
      installer: ['rke2'],
      say: 'If it is a server’s, stop RKE2 on each in turn, run `rke2 certificate rotate`, and start it.',
    },
    {
      installer: ['kops'],
      say: 'Only if it is the control plane’s, preview `kops rolling-update cluster --name {cluster} --instance-group-roles control-plane --cloudonly --force`. Applying that skips validation and takes the API down for a while.',
    },
    {
      not: ['kubeadm', 'k3s', 'rke2', 'kops', 'eks'],
      say: 'If it is the control plane’s or etcd’s, renew it with the installer that issued it.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /current time .{0,40}is after (?<expiry>[\dTZ:+-]+)?/,
        'x509: certificate has expired or is not yet valid: current time 2025-03-01T10:00:00Z is after 2025-02-01T10:00:00Z',
      ],
      [
        /client certificate (?:in \S+ )?is expired|certificate has expired(?! or)|tls: expired certificate|alert certificate expired/,
        'part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired',
        'curl: (60) SSL certificate problem: certificate has expired',
        'remote error: tls: expired certificate',
        'sslv3 alert certificate expired',
      ],
    ),
    ...sign({ exclusive: true }, [/certificate has expired or/, 'x509: certificate has expired or is not yet valid']),
    ...sign([
      /Current certificate is expired/,
      'kubernetes.io/kube-apiserver-client-kubelet: Current certificate is expired',
    ]),
  ],
};
