import { proof, sign, type CauseDefinition } from '../definition.js';

export const certificateExpired: CauseDefinition = {
  id: 'certificate-expired',
  stage: 'connect',
  title: 'A certificate has expired',
  meaning: 'A certificate has expired.',
  replace: 'no',
  yieldsTo: ['clock-skew'],
  summaries: ['A certificate expired at {expiry}: {detail}', 'A certificate has expired: {detail}'],
  steps: {
    kubeadm: [
      'On the control plane: `kubeadm certs check-expiration`, then `kubeadm certs renew all` and restart its pods.',
    ],
    k3s: ['On each server, stop k3s, run `k3s certificate rotate`, and start it.'],
    rke2: ['On each server, stop RKE2, run `rke2 certificate rotate`, and start it.'],
    kops: [
      'Replace the control-plane machines, which renews their certificates: `kops rolling-update cluster --name {cluster} --instance-group-roles control-plane --cloudonly --force --yes`',
    ],
    any: [
      'Check `date -u`, then the certificate: `openssl s_client -connect {endpoint} </dev/null | openssl x509 -noout -dates`',
    ],
  },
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
