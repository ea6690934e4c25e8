import { APISERVER_LOG } from '../common.js';
import { hint, sign, type CauseDefinition } from '../definition.js';

export const apiserverDown: CauseDefinition = {
  id: 'apiserver-down',
  stage: 'connect',
  title: 'The API server is down',
  meaning: 'The Kubernetes API or join endpoint refuses, resets or answers 5xx.',
  replace: 'no',
  yieldsTo: [
    ...['apiserver-config-invalid', 'etcd-unhealthy', 'certificate-expired', 'tls-untrusted', 'image-pull-failed'],
    ...['runtime-unavailable', 'cgroup-mismatch', 'out-of-memory', 'disk-full', 'kubelet-config-invalid'],
  ],
  summaries: [
    'Nothing healthy answers at {endpoint}: {detail}',
    'The API server or join endpoint does not answer: {detail}',
  ],
  steps: {
    any: [
      'Try it on the instance: `curl -k -m 5 https://{endpoint}/readyz`',
      APISERVER_LOG,
      'Check that the load balancer has a healthy target, and that the address is still the control plane’s.',
    ],
  },
  signatures: [
    ...sign({ except: /localhost:8080/i }, [
      /The connection to the server \S+ was refused/,
      'The connection to the server 10.0.0.5:6443 was refused - did you specify the right host or port?',
    ]),
    ...hint([
      /back-off \S+ restarting failed container=kube-apiserver/,
      'back-off 40s restarting failed container=kube-apiserver pod=kube-apiserver-cp-1_kube-system',
    ]),
    ...sign({ exclusive: true }, [
      /kube-apiserver check failed at|(?:kube-apiserver|API server) is not healthy after/,
      'kube-apiserver check failed at https://10.0.0.5:6443/livez',
      '[control-plane-check] kube-apiserver is not healthy after 4m0.001s',
    ]),
    ...hint({ with: /\/apis?\// }, [
      /server gave HTTP response to HTTPS client/,
      'Get "https://10.0.0.5:6443/api/v1/nodes": http: server gave HTTP response to HTTPS client',
    ]),
  ],
};
