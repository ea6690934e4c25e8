import { hint, sign, type CauseDefinition } from '../definition.js';
import { USER_DATA } from '../steps.js';

export const bootstrapNeverRan: CauseDefinition = {
  id: 'bootstrap-never-ran',
  stage: 'bootstrap',
  title: 'Nothing started a join',
  meaning: 'The machine booted, and nothing started a join.',
  replace: 'no',
  summaries: ['The machine booted, but nothing started a join: {detail}'],
  steps: [
    {
      os: ['talos'],
      say: 'Give the machine its configuration as user data, or with `talosctl apply-config --insecure -n {node} -f worker.yaml`',
    },
    {
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'With a custom AMI in a launch template, EKS adds no bootstrap: the user data must hold the NodeConfig or call the bootstrap script.',
    },
    USER_DATA,
    {
      not: ['talos', 'auto-mode'],
      say: 'Check that the user data holds the join command, and that nothing exits before it.',
    },
    {
      os: ['linux'],
      not: ['flatcar'],
      say: 'Check that cloud-init ran it: `cloud-init status --long`. Images need `cloud-init clean` before they are baked.',
    },
  ],
  signatures: [
    ...sign(
      { wrapper: true, unless: ['kubelet-running'] },
      [
        /(?:entering|starting) maintenance service|Unit kubelet(?:\.service)? (?:could not be found|not found)/,
        '[talos] entering maintenance service',
        'Unit kubelet.service could not be found.',
      ],
      [
        /cloud-init (?:is )?disabled by|scripts.user already ran|No ds found .{0,60}Disabled cloud-init/,
        'Cloud-init disabled by /etc/cloud/cloud-init.disabled',
        'helpers.py[DEBUG]: config-scripts-user already ran (freq=once-per-instance)',
        'No ds found [mode=search, notfound=disabled]. Disabled cloud-init [1]',
      ],
      [
        /Failed to load environment files.{0,40}No such file|kubelet\.service.{0,40}Failed to load environment files/,
        'systemd[1]: kubelet.service: Failed to load environment files: No such file or directory',
      ],
    ),
    ...sign({ wrapper: true, needs: ['kubelet-unit'], unless: ['kubelet-running'] }, [
      /^Active: inactive \(dead\)$/,
      'Active: inactive (dead)',
    ]),
    ...hint({ wrapper: true, needs: ['kubelet-unit'], unless: ['kubelet-running'] }, [
      /^-- No entries --/,
      '-- No entries --',
    ]),
    ...hint({ wrapper: true, lasts: 300, unless: ['kubelet-running'] }, [
      /\/var\/lib\/kubelet\/config\.yaml.{0,20}no such file/,
      'open /var/lib/kubelet/config.yaml: no such file or directory',
    ]),
    ...sign({ wrapper: true, unless: ['kubelet-running'] }, [
      /Ignition: no config provided by user/,
      'Ignition: no config provided by user',
    ]),
  ],
};
