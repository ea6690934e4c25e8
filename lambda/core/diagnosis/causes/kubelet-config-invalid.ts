import { BAD_OPTIONS, KUBELETS_OWN } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const KUBELET_LOG = 'Read the kubelet’s log: `{kubeletLog}`';
const OTHER_PROGRAMS =
  /kube-apiserver|apiserver\b.{0,12}(?:Error|flag)|kube-controller|kube-scheduler|kube-proxy|\betcd\b|kubectl|helm/i;
/** Printed in full by a healthy kubelet too, until kubeadm has written them. */
const NOT_WRITTEN_YET = /\/var\/lib\/kubelet\/config\.yaml.{0,20}no such file/i;

export const kubeletConfigInvalid: CauseDefinition = {
  id: 'kubelet-config-invalid',
  stage: 'kubelet',
  title: 'The kubelet rejects its configuration',
  meaning: 'The kubelet exits on a flag, label, feature gate or file.',
  replace: 'no',
  yieldsTo: ['certificate-expired'],
  summaries: ['The kubelet exits on {flag}: {detail}', 'The kubelet exits on its configuration: {detail}'],
  steps: {
    'eks-al2': ['Fix --kubelet-extra-args in the user data.'],
    'eks-al2023': ['Fix spec.kubelet.flags or spec.kubelet.config in the NodeConfig.'],
    bottlerocket: ['Fix settings.kubernetes in the user data: `apiclient get settings.kubernetes`'],
    kops: ['Fix spec.kubelet or the group’s nodeLabels: `kops edit cluster --name {cluster}`'],
    kubeadm: ['See the flags that kubeadm wrote: `cat /var/lib/kubelet/kubeadm-flags.env`'],
    any: [KUBELET_LOG, 'Remove or correct what it names. Flags and feature gates are dropped between minor versions.'],
  },
  signatures: [
    ...proof({ with: /server\.go/, except: OTHER_PROGRAMS, unless: ['apiserver-starting'] }, ...BAD_OPTIONS),
    ...proof({ with: KUBELETS_OWN, except: OTHER_PROGRAMS }, ...BAD_OPTIONS),
    ...proof(
      { except: NOT_WRITTEN_YET },
      /labels specified with (?<flag>--node-labels)|--node-labels in the 'kubernetes\.io' namespace must/,
      /failed to (?:validate|parse|decode|merge) kubelet (?:flags?|config)|invalid kubelet configuration|failed to set feature gates/,
      /"Unknown command" command=|server\.go:\d+\] unknown command/,
      /no client provided, cannot use webhook|failed to construct kubelet dependencies|invalid Node Allocatable configuration/,
      /Unable to register node.{0,200}is invalid: (?:metadata\.labels|spec\.taints)|is not allowed to set the following labels/,
      /Failed to register CRI auth plugins|plugin binary executable \S+ did not exist|unknown cloud provider "|invalid taint (?:spec|effect)/,
    ),
    ...sign({ except: OTHER_PROGRAMS, wrapper: true, unless: ['apiserver-starting'] }, ...BAD_OPTIONS),
    ...sign(
      { wrapper: true, except: NOT_WRITTEN_YET },
      /unable to load (?:bootstrap kubeconfig|client CA file)|invalid kubeconfig|failed to run Kubelet.{0,60}(?:invalid|unable to (?:load|read|parse))/,
      /kubelet exited: (?:invalid|failed to (?:parse|validate|load))|built-in cloud providers are disabled/,
      /Failed to start ContainerManager|could not restore state from checkpoint|No api server defined - no node status/,
    ),
    ...hint(
      { except: NOT_WRITTEN_YET, wrapper: true },
      /failed to run Kubelet: (?!could not init cloud)\w/,
      /^kubelet: .{0,40}"command failed" err="(?!failed to (?:run|load)).{24}/,
    ),
    ...sign({ wrapper: true }, /bad (?<flag>--node-ip)/),
    // Cut short, the line most often hides that kubeadm has not written the file yet.
    ...proof(
      {
        except: NOT_WRITTEN_YET,
        with: /decod|marshal|yaml: line|json:|strict|empty|denied|no kind|no such file|invalid|is missing|a directory/i,
      },
      /failed to load kubelet config file/,
    ),
    ...sign({ wrapper: true, except: OTHER_PROGRAMS }, /invalid configuration: \w+ \((?<flag>--[\w-]+)\)/),
    ...sign(
      { wrapper: true },
      /kubelet\.service.{0,40}(?:Failed to parse environment file|Unbalanced quoting|bad unit file setting)/,
    ),
  ],
};
