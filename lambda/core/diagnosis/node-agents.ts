// Who removes a startup taint, or advertises a resource.

export interface NodeAgent {
  name: string;
  /** Matches its taints or resources. */
  provides: RegExp;
  /** Matches the names of its DaemonSet's pods, and of their images. A controller has no pod on the Node. */
  pods?: RegExp;
  /** Where it is usually installed, besides kube-system. */
  namespaces?: string[];
}

export const NODE_AGENTS: NodeAgent[] = [
  { name: 'Cilium', provides: /node\.cilium\.io\//, pods: /cilium(?!-envoy|-operator)/, namespaces: ['cilium'] },
  { name: 'the EBS CSI driver', provides: /ebs\.csi\.aws\.com\//, pods: /ebs-csi-(?:node|driver)/ },
  { name: 'the EFS CSI driver', provides: /efs\.csi\.aws\.com\//, pods: /efs-csi-(?:node|driver)/ },
  { name: 'the FSx CSI driver', provides: /fsx\.csi\.aws\.com\//, pods: /fsx-csi-(?:node|driver)/ },
  { name: 'the S3 CSI driver', provides: /s3\.csi\.aws\.com\//, pods: /s3-csi-(?:node|driver)/ },
  { name: 'Karpenter’s controller', provides: /karpenter\.sh\/unregistered/ },
  { name: 'Cluster API’s Machine controller', provides: /node\.cluster\.x-k8s\.io\// },
  { name: 'the VPC resource controller', provides: /vpc\.amazonaws\.com\/(?:pod-eni|PrivateIPv4Address)/ },
  {
    name: 'NVIDIA’s device plugin',
    provides: /nvidia\.com\//,
    pods: /(?:nvidia|nvdp)[\w/-]{0,40}(?:device-plugin|driver|toolkit)/,
    namespaces: ['gpu-operator', 'nvidia-device-plugin'],
  },
  { name: 'AMD’s device plugin', provides: /amd\.com\/gpu/, pods: /amdgpu|rocm\//, namespaces: ['kube-amd-gpu'] },
  { name: 'the Gaudi device plugin', provides: /habana\.ai\//, pods: /habana/, namespaces: ['habana-system'] },
  { name: 'the Neuron device plugin', provides: /aws\.amazon\.com\/neuron/, pods: /neuron-device-plugin/ },
  { name: 'the EFA device plugin', provides: /vpc\.amazonaws\.com\/efa/, pods: /efa-(?:k8s-)?device-plugin/ },
];
