import { ACCELERATOR } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';
import { NODE_PODS } from '../steps.js';

const NVIDIA = /nvidia|NVML|NVRM|CUDA/i;

export const acceleratorNotReady: CauseDefinition = {
  id: 'accelerator-not-ready',
  stage: 'ready',
  title: 'An accelerator is not ready',
  meaning: 'A GPU, Neuron or EFA driver, toolkit or device plugin fails, so the Node never advertises the resource.',
  replace: 'no',
  outlives: 'readiness',
  yieldsTo: ['node-uninitialized', 'image-pull-failed', 'ip-exhausted', 'disk-full'],
  summaries: [
    'An expected resource is missing: {finding}',
    'The Node does not advertise {resource}: {detail}',
    'The accelerator’s driver or device plugin fails: {detail}',
  ],
  steps: [
    {
      when: /version mismatch|API mismatch/i,
      not: ['auto-mode'],
      say: 'Keep the driver, its libraries and Fabric Manager at one version: do not upgrade packages at boot, or install a driver over the image’s.',
    },
    {
      when: /pod-eni/i,
      not: ['auto-mode'],
      say: 'Set ENABLE_POD_ENI=true on aws-node, and attach AmazonEKSVPCResourceController to the cluster’s role.',
    },
    { os: ['linux'], when: NVIDIA, say: 'See whether the driver works: `nvidia-smi`. If not: `dmesg | grep NVRM`' },
    { os: ['linux'], when: /neuron/i, say: 'See whether the driver works: `neuron-ls`' },
    { os: ['linux'], when: /\befa\b/i, say: 'See whether it has an EFA interface and its driver: `fi_info -p efa`' },
    {
      unless: /pod-eni/i,
      not: ['auto-mode'],
      say: 'Check that the image is an accelerated variant, with a driver that supports this instance type.',
    },
    { ...NODE_PODS, not: ['auto-mode'] },
    {
      os: ['auto-mode'],
      say: 'AWS supplies the driver and the device plugin. Try another instance type in the NodePool, and open a support case.',
    },
  ],
  signatures: [
    // Karpenter, in a NodeClaim's conditions and in its log.
    ...sign(
      [
        /Resource "(?<resource>[\w.-]{1,200}\/[\w.-]{1,63})" (?:was requested but|didn't register on)/,
        'Message: Resource "nvidia.com/gpu" was requested but not registered',
        'Inflight check failed for node, Expected resource "aws.amazon.com/neuron" didn\'t register on the node',
      ],
      [/^"?reason"?: "?ResourceNotRegistered/, 'Reason: ResourceNotRegistered'],
      [
        /DRA driver "[\w.-]{1,200}" has not published/,
        'Message: DRA driver "gpu.nvidia.com" has not published a complete resource pool',
      ],
    ),
    // A device plugin had started, and the kubelet has lost it or its devices.
    ...sign({ with: ACCELERATOR, exclusive: true }, [
      /ListAndWatch ended unexpectedly for device plugin|device marked unhealthy/,
      '"ListAndWatch ended unexpectedly for device plugin" err="rpc error: code = Canceled" resource="amd.com/gpu"',
      "'nvidia.com/gpu' device marked unhealthy: GPU-0a1b2c3d",
    ]),
    // Bottlerocket does not go on to the kubelet without its driver.
    ...proof({ with: /driverdog/, unless: ['registered'], exclusive: true }, [
      /could not insert '(?:nvidia|neuron)\w*'/,
      "driverdog[900]: modprobe: ERROR: could not insert 'nvidia_uvm': Invalid argument",
      "driverdog[900]: modprobe: ERROR: could not insert 'neuron': Invalid argument",
    ]),
    // The hardware is there, and its driver is broken.
    ...sign(
      { unless: ['accelerator-advertised'] },
      [
        /Driver\/library version mismatch|NVRM: API mismatch/,
        'Failed to initialize NVML: Driver/library version mismatch',
        "NVRM: API mismatch: the client 'nvidia-smi' (pid 1204)",
      ],
      [
        /NVRM: .{0,80}(?:RmInitAdapter failed|is not supported by|probe routine (?:failed|was not called))/,
        'NVRM: GPU 0000:00:1e.0: RmInitAdapter failed! (0x62:0x40:1860)',
        'NVRM: installed in this system is not supported by the',
        'NVRM: The NVIDIA probe routine failed for 1 device(s).',
        'NVRM: The NVIDIA probe routine was not called for 1 device(s).',
      ],
      [
        /Unable to load the kernel module 'nvidia|error occurred while performing the step: "Building kernel modules/,
        "ERROR: Unable to load the kernel module 'nvidia.ko'.",
        'ERROR: An error occurred while performing the step: "Building kernel modules".',
      ],
    ),
    // The plugin's pod does not start, as is normal until an operator has installed the driver.
    ...sign({ unless: ['accelerator-advertised'], withoutAccelerator: true, lasts: 180 }, [
      /failed to "\w+" for "[\w-]{0,40}(?:nvidia|neuron|amdgpu|efa-k8s)-device-plugin/,
      'Error syncing pod: failed to "StartContainer" for "neuron-device-plugin" with CrashLoopBackOff',
    ]),
    ...sign(
      { unless: ['accelerator-advertised'], withoutAccelerator: true },
      [
        /could not load NVML library|Failed to initialize NVML|Incompatible (?:platform|strategy) detected|No devices found\. Waiting/,
        'Detected non-NVML platform: could not load NVML library',
        'Failed to initialize NVML: Unknown Error',
        'Incompatible platform detected',
        'Incompatible strategy detected auto',
        'No devices found. Waiting indefinitely.',
      ],
      [
        /NVIDIA-SMI has failed|nvidia-container-cli(?:\.real)?: initialization error|NVRM: No NVIDIA GPU found/,
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
        'nvidia-container-cli.real: initialization error: driver rpc error: timed out',
        'NVRM: No NVIDIA GPU found.',
      ],
      [
        /(?:could not insert '|FATAL: Module )(?:nvidia|neuron|amdgpu|efa)\w{0,10}(?:'| not found)/,
        "modprobe: ERROR: could not insert 'nvidia': No such device",
        "modprobe: ERROR: could not insert 'amdgpu': Invalid argument",
        'modprobe: FATAL: Module neuron not found in directory /lib/modules/6.1.0',
        'modprobe: FATAL: Module efa not found in directory /lib/modules/6.1.0',
      ],
      [
        /Could not resolve Linux kernel version|Failed to start .{0,40}NVIDIA (?:fabric manager|kubernetes device plugin)/,
        'Could not resolve Linux kernel version',
        'Failed to start NVIDIA fabric manager service.',
        'Failed to start Start NVIDIA kubernetes device plugin.',
      ],
    ),
  ],
};
