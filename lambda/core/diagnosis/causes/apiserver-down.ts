import { hint, sign, type CauseDefinition } from '../definition.js';
import { APISERVER_LOG, LOOPBACK, TRY_API } from '../steps.js';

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
  steps: [
    {
      when: /:9443\b/i,
      say: 'Port 9443 is the join API of the first k0s controller. Wait until that one is up, then start this one again.',
    },
    { ...APISERVER_LOG, unless: /:9443\b|:3988\b/i },
    {
      installer: ['kops'],
      when: /:3988\b/i,
      say: 'Port 3988 is kops-controller. See whether it runs: `kubectl -n kube-system get pods -l k8s-app=kops-controller`',
    },
    { ...TRY_API, unless: LOOPBACK },
    {
      unless: LOOPBACK,
      otherwise: true,
      say: 'Check that the load balancer has a healthy target, and that the address is still the control plane’s.',
    },
    {
      installer: ['eks'],
      say: 'AWS runs this API server. See its state: `aws eks describe-cluster --name {cluster} --query "cluster.[status,endpoint,health]" --region {region}`',
    },
  ],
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
