import { BAD_OPTION, KUBELETS_OWN } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { KUBELET_LOG } from '../steps.js';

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
  steps: [
    {
      when: /node-labels|set the following labels/i,
      say: 'A kubelet may not give itself labels such as node-role.kubernetes.io/*. Use node.kubernetes.io/* or your own prefix, or label the Node after it joins.',
    },
    {
      when: /unknown (?:shorthand )?flag|feature gate/i,
      say: 'Remove it, or move the setting to the kubelet’s configuration file. Flags and feature gates are dropped between minor versions.',
    },
    {
      when: /unknown command/i,
      say: 'A flag’s value holds a space, so the rest is taken for a command. Quote it. In --hostname-override, the space comes from several domain names in the DHCP options.',
    },
    {
      when: /no client provided|No api server defined/i,
      say: 'The kubelet was started without --kubeconfig. Add the flag, or use an image whose bootstrap passes it.',
    },
    { otherwise: true, say: 'Remove or correct what the line names.' },
    { installer: ['eks-al2'], say: 'The kubelet’s flags are in --kubelet-extra-args in the user data.' },
    {
      installer: ['eks-al2023'],
      say: 'The kubelet’s settings are in spec.kubelet.flags and spec.kubelet.config of the NodeConfig.',
    },
    {
      os: ['bottlerocket'],
      say: 'The kubelet’s settings come from the user data: `apiclient get settings.kubernetes`',
    },
    {
      installer: ['kops'],
      say: 'The kubelet’s settings are in spec.kubelet and spec.nodeLabels: `kops edit instancegroup {instanceGroup} --name {cluster}`, or `kops edit cluster --name {cluster}`',
    },
    {
      os: ['linux'],
      installer: ['kubeadm'],
      say: 'See the flags that kubeadm wrote: `cat /var/lib/kubelet/kubeadm-flags.env`',
    },
    KUBELET_LOG,
  ],
  signatures: [
    ...proof({ with: /server\.go/, except: OTHER_PROGRAMS, unless: ['apiserver-starting'] }, [
      BAD_OPTION,
      'server.go:156] invalid argument "many" for "--pods-per-core" flag',
    ]),
    ...proof({ with: KUBELETS_OWN, except: OTHER_PROGRAMS }, [
      BAD_OPTION,
      'kubelet[900]: Error: unknown flag: --network-plugin',
    ]),
    ...proof(
      { except: NOT_WRITTEN_YET },
      [
        /labels specified with (?<flag>--node-labels)|--node-labels in the 'kubernetes\.io' namespace must/,
        "unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [node-role.kubernetes.io/worker]",
        "--node-labels in the 'kubernetes.io' namespace must begin with an allowed prefix",
      ],
      [
        /failed to (?:validate|parse|decode|merge) kubelet (?:flags?|config)|failed to set feature gates/,
        '"command failed" err="failed to validate kubelet configuration, error: invalid maxPods"',
        '"Failed to set feature gates from initial flags-based config"',
      ],
      [
        /"Unknown command" command=|server\.go:\d+\] unknown command/,
        '"Unknown command" command="true"',
        'server.go:156] unknown command: true',
      ],
      [
        /no client provided, cannot use webhook|failed to construct kubelet dependencies|invalid Node Allocatable configuration/,
        'failed to run Kubelet: no client provided, cannot use webhook authentication',
        '"Failed to construct kubelet dependencies" err="open /etc/kubernetes/pki/ca.crt: permission denied"',
        'invalid Node Allocatable configuration. Resource "memory" has a reservation greater than capacity',
      ],
      [
        /Unable to register node.{0,200}is invalid: (?:metadata\.labels|spec\.taints)|is not allowed to set the following labels/,
        '"Unable to register node with API server" err="Node \\"worker-1\\" is invalid: metadata.labels: Invalid value: \\"a b\\""',
        'node "worker-1" is not allowed to set the following labels: node-role.kubernetes.io/worker',
      ],
      [
        /Failed to register CRI auth plugins|plugin binary executable \S+ did not exist|unknown cloud provider "|invalid taint (?:spec|effect)/,
        '"Failed to register CRI auth plugins" err="plugin binary executable /opt/bin/ecr-credential-provider did not exist"',
        'could not init cloud provider: unknown cloud provider "amazon"',
        'invalid taint effect: "NoSchedul"',
      ],
    ),
    ...sign({ except: OTHER_PROGRAMS, wrapper: true, unless: ['apiserver-starting'] }, [
      BAD_OPTION,
      '"command failed" err="unrecognized feature gate: TTLAfterFinished"',
    ]),
    ...sign(
      { wrapper: true, except: NOT_WRITTEN_YET },
      [
        /unable to load (?:bootstrap kubeconfig|client CA file)|invalid kubeconfig|failed to run Kubelet.{0,60}(?:invalid|unable to (?:load|read|parse))/,
        'unable to load client CA file /etc/kubernetes/pki/ca.crt: error reading',
        'invalid kubeconfig: no server found for cluster "default"',
        'failed to run Kubelet: unable to load bootstrap kubeconfig: stat /etc/kubernetes/bootstrap-kubelet.conf',
      ],
      [
        /kubelet exited: (?:invalid|failed to (?:parse|validate|load))|built-in cloud providers are disabled/,
        'level=error msg="kubelet exited: failed to parse flags"',
        'built-in cloud providers are disabled. Please set --cloud-provider=external',
      ],
      [
        /Failed to start ContainerManager|could not restore state from checkpoint|No api server defined - no node status/,
        '"Failed to start ContainerManager" err="could not restore state from checkpoint: configured policy differs"',
        '"No API server defined - no node status update will be sent"',
      ],
    ),
    ...hint(
      { except: NOT_WRITTEN_YET, wrapper: true },
      [/failed to run Kubelet: (?!could not init cloud)[\w[]/, 'failed to run Kubelet: could not detect clock speed'],
      [
        /^kubelet: .{0,40}"command failed" err="(?!failed to (?:run|load)).{24}/,
        'kubelet[900]: "command failed" err="the provided reserved CPUs are not online"',
      ],
    ),
    ...sign({ wrapper: true }, [
      /bad (?<flag>--node-ip)/,
      'bad --node-ip "10.0.1.5,10.0.1.6"; must contain either a single IP or a dual-stack pair of IPs',
    ]),
    // Cut short, the line most often hides that kubeadm has not written the file yet.
    ...proof(
      {
        except: NOT_WRITTEN_YET,
        with: /decod|marshal|yaml: line|json:|strict|empty|denied|no kind|no such file|invalid|is missing|a directory/i,
      },
      [
        /failed to load kubelet config file/,
        'failed to load kubelet config file, path: /etc/kubernetes/kubelet.json, error: failed to decode',
      ],
    ),
    ...sign({ wrapper: true, except: OTHER_PROGRAMS }, [
      /invalid configuration: \w+ \((?<flag>--[\w-]+)\)/,
      'invalid configuration: maxPods (--max-pods) -1 must not be a negative number',
    ]),
    ...sign({ wrapper: true }, [
      /kubelet\.service.{0,40}(?:Failed to parse environment file|Unbalanced quoting|bad unit file setting)/,
      'systemd[1]: kubelet.service: Unit kubelet.service has a bad unit file setting.',
    ]),
  ],
};
