import { BAD_OPTION, KUBELETS_OWN } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';
import { APISERVER_LOG } from '../steps.js';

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
  steps: [
    {
      when: /no such file/i,
      say: 'The API server runs in a container, and sees only the directories that are mounted there. Put the file in one (/srv/kubernetes/kube-apiserver on kOps), or mount it (extraVolumes on kubeadm).',
    },
    {
      when: /unknown (?:shorthand )?flag|feature gate/i,
      say: 'Remove it, or spell it as this version does. Flags and feature gates are dropped between minor versions.',
    },
    { otherwise: true, say: 'Remove or correct the flag or file that it names.' },
    {
      installer: ['kops'],
      say: 'Its settings are in spec.kubeAPIServer and spec.fileAssets: `kops edit cluster --name {cluster}`',
    },
    { installer: ['kubeadm'], say: 'Its flags are in /etc/kubernetes/manifests/kube-apiserver.yaml.' },
    APISERVER_LOG,
  ],
  signatures: [
    ...proof({ with: APISERVER }, [BAD_OPTION, 'kube-apiserver[900]: Error: unknown flag: --logtostderr']),
    ...proof({ needs: ['apiserver-starting'], except: KUBELETS_OWN }, [
      BAD_OPTION,
      'Error: unrecognized feature gate: TTLAfterFinished',
    ]),
    ...sign({ with: BARE_ERROR, except: KUBELETS_OWN }, [
      BAD_OPTION,
      'Error: invalid argument "soon" for "--request-timeout" flag',
    ]),
    ...proof(
      { exclusive: true },
      [
        /loading audit policy file|initializing audit webhook|error (?:opening|while parsing) encryption provider/,
        '"command failed" err="loading audit policy file: failed to read file path \\"/etc/kubernetes/audit.yaml\\""',
        'Error: initializing audit webhook: invalid configuration',
        'Error: error opening encryption provider configuration file "/etc/kubernetes/enc.yaml"',
      ],
      [
        /error while parsing file: .{0,120}(?:encryption|provider)|(?:enable|disable)-admission-plugins plugin "[^"]*" is unknown|unknown admission plugin/,
        'Error: error while parsing file: resources[0].providers: Required value',
        'Error: enable-admission-plugins plugin "PodSecurityPolicy" is unknown',
        'Error: unknown admission plugin: PodPreset',
      ],
      [
        /invalid (?:authentication|authorization) config|failed to (?:initialize|apply) admission|failed to read plugin config/,
        'Error: invalid authorization config: no authorizers',
        "Error: failed to apply admission: couldn't init admission plugin",
        'Error: failed to read plugin config: unable to read admission control configuration',
      ],
      [
        /service-account-(?:issuer|signing-key-file).{0,60}(?:required flag|must be)|--etcd-servers must be specified/,
        'Error: service-account-issuer is a required flag',
        'Error: --etcd-servers must be specified',
      ],
      [
        /error creating self-signed certificates|failed to listen on \S+443: .{0,60}cannot assign/,
        'Error: error creating self-signed certificates: mkdir /var/run/kubernetes: permission denied',
        'Error: failed to listen on 10.0.0.9:6443: listen tcp 10.0.0.9:6443: bind: cannot assign requested address',
      ],
      [
        /authorization-mode "[^"]*" is not a valid mode|failed to load auth(?:entication|orization) configuration|oidc-issuer-url and oidc-client-id/,
        'Error: authorization-mode "Nodes" is not a valid mode',
        'Error: failed to load authentication configuration from file "/etc/kubernetes/auth.yaml"',
        'Error: oidc-issuer-url and oidc-client-id must be specified together',
      ],
      [
        /(?:unknown (?:shorthand )?flag|invalid argument .{0,120}for):? "?(?<flag>--(?:insecure-(?:port|bind)|admission-control|enable-admission|service-account-|oidc-|audit-|etcd-|encryption-provider|enable-swagger|basic-auth-file|kubelet-https|experimental-encryption|runtime-config|storage-|target-ram|requestheader-|api-audiences|secure-port|service-cluster-ip)[\w-]*)/,
        'Error: unknown flag: --insecure-port',
      ],
    ),
    ...sign(
      {
        needs: ['apiserver-starting'],
        except: /kubelet|etcd.{0,40}deadline|dial tcp|storage backend/i,
        wrapper: true,
      },
      [
        /(?:^Error:|"command failed" err=).{0,200}(?:no such file|invalid|unknown|must be|required|failed to (?:parse|load|read)|permission denied|is a directory)/,
        'Error: open /srv/kubernetes/tokens.csv: no such file or directory',
      ],
    ),
    ...sign([
      /^(?:Error: |"command failed" err=").{0,40}--(?:service-cluster-ip-range|service-node-port-range|advertise-address|audit-|oidc-|etcd-servers)/,
      'Error: --service-cluster-ip-range must not contain more than two entries',
    ]),
    ...sign(
      [
        /failed to parse service-account-|error determining service IP ranges|specified --service-cluster-ip-range is too/,
        'failed to parse service-account-issuer-key-file: no key found',
        'error determining service IP ranges: the range is too small',
        'specified --service-cluster-ip-range is too large',
      ],
      [
        /unable to transform key .{0,200}no matching prefix found/,
        'unable to transform key "/registry/secrets/default/a": no matching prefix found',
      ],
    ),
  ],
};
