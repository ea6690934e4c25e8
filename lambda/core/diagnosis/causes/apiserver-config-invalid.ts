import { APISERVER_LOG, BAD_OPTIONS, KUBELETS_OWN } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';

/** Bare, as the API server prints it; the kubelet adds its name or its source file. */
const BARE_ERROR =
  /^(?:Error: |[\w-]+\.go:\d+\] "command failed" err=")(?:unknown (?:shorthand )?flag|invalid argument)/i;
const APISERVER = /kube-apiserver|apiserver exited/i;

export const apiserverConfigInvalid: CauseDefinition = {
  id: 'apiserver-config-invalid',
  stage: 'connect',
  title: 'The API server rejects its configuration',
  meaning: 'kube-apiserver exits on its own flags or files.',
  replace: 'no',
  summaries: ['kube-apiserver exits on {flag}: {detail}', 'kube-apiserver exits on its configuration: {detail}'],
  steps: {
    kops: [
      'Fix spec.kubeAPIServer, and keep its files under /srv/kubernetes/kube-apiserver: `kops edit cluster --name {cluster}`',
    ],
    kubeadm: [
      'Fix /etc/kubernetes/manifests/kube-apiserver.yaml, and mount each file that a flag names with extraVolumes.',
    ],
    any: [APISERVER_LOG, 'Remove or correct the flag or file that it names.'],
  },
  signatures: [
    ...proof({ with: APISERVER }, ...BAD_OPTIONS),
    ...proof({ needs: ['apiserver-starting'], except: KUBELETS_OWN }, ...BAD_OPTIONS),
    ...sign({ with: BARE_ERROR, except: KUBELETS_OWN }, ...BAD_OPTIONS),
    ...proof(
      { exclusive: true },
      /loading audit policy file|failed to read (?:audit )?policy|initializing audit webhook|error (?:opening|while parsing) encryption provider/,
      /error while parsing file: .{0,120}(?:encryption|provider)|(?:enable|disable)-admission-plugins plugin "[^"]*" is unknown|unknown admission plugin/,
      /invalid (?:authentication|authorization) config|failed to (?:initialize|apply) admission|failed to read plugin config/,
      /service-account-(?:issuer|signing-key-file).{0,60}(?:required flag|must be)|--etcd-servers must be specified/,
      /error creating self-signed certificates|failed to listen on \S+443: .{0,60}cannot assign/,
      /authorization-mode "[^"]*" is not a valid mode|failed to load auth(?:entication|orization) configuration|oidc-issuer-url and oidc-client-id/,
      /(?:unknown (?:shorthand )?flag|invalid argument .{0,120}for):? "?(?<flag>--(?:insecure-(?:port|bind)|admission-control|enable-admission|service-account-|oidc-|audit-|etcd-|encryption-provider|enable-swagger|basic-auth-file|kubelet-https|experimental-encryption|runtime-config|storage-|target-ram|requestheader-|api-audiences|secure-port|service-cluster-ip)[\w-]*)/,
    ),
    ...sign(
      {
        needs: ['apiserver-starting'],
        except: /kubelet|etcd.{0,40}deadline|dial tcp|storage backend/i,
        wrapper: true,
      },
      /(?:^Error:|"command failed" err=).{0,200}(?:no such file|invalid|unknown|must be|required|failed to (?:parse|load|read)|permission denied|is a directory)/,
    ),
    ...sign(
      /^(?:Error: |"command failed" err=").{0,40}--(?:service-cluster-ip-range|service-node-port-range|advertise-address|audit-|oidc-|etcd-servers)/,
    ),
    ...sign(
      /failed to parse service-account-|error determining service IP ranges|specified --service-cluster-ip-range is too/,
      /unable to transform key .{0,200}no matching prefix found/,
    ),
  ],
};
