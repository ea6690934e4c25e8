// A busy node's journal: mostly routine lines, each with its own ids, and one line in six an error or a warning.

/** Seeded, so that every run reads the same bytes. */
function randomSource(): () => number {
  let state = 20250301;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

export function* journalLines(): Generator<string> {
  const random = randomSource();
  const below = (limit: number): number => Math.floor(random() * limit);
  const pick = <Item>(items: Item[]): Item => items[below(items.length)] as Item;
  const text = (length: number, alphabet: string): string =>
    Array.from({ length }, () => alphabet[below(alphabet.length)]).join('');
  const hex = (length: number): string => text(length, '0123456789abcdef');
  const uid = (): string => [8, 4, 4, 4, 12].map(hex).join('-');
  const address = (): string => `10.0.${below(256)}.${below(256)}`;
  const newPod = (): string =>
    `${pick(['shop/cart', 'shop/search', 'batch/report', 'web/front'])}-${hex(9)}-${text(5, 'bcdfghjklmnpqrstvwxz2456789')}`;
  // A pod keeps its name and address while it lives, and a new one replaces it every few hundred lines.
  const pods = Array.from({ length: 110 }, () => ({ name: newPod(), ip: address() }));

  for (let at = Date.UTC(2025, 2, 1); ; at += below(400)) {
    if (below(300) === 0) pods[below(pods.length)] = { name: newPod(), ip: address() };
    const pod = pick(pods);
    const iso = new Date(at).toISOString();
    const clock = iso.slice(11, 19);
    const kubelet = (level: string, said: string): string =>
      `kubelet[2211]: ${level}03${iso.slice(8, 10)} ${clock}.${text(6, '0123456789')}    2211 ${said}`;
    const containerd = (level: string, said: string): string =>
      `containerd[1804]: time="${iso}" level=${level} ${said}`;
    const routine = [
      () =>
        kubelet(
          'I',
          `kubelet.go:2453] "SyncLoop (PLEG): event for pod" pod="${pod.name}" event={"ID":"${uid()}","Type":"ContainerStarted","Data":"${hex(64)}"}`,
        ),
      () =>
        kubelet(
          'I',
          `reconciler_common.go:258] "operationExecutor.VerifyControllerAttachedVolume started for volume \\"kube-api-access-${hex(5)}\\" (UniqueName: \\"kubernetes.io/projected/${uid()}\\")" pod="${pod.name}"`,
        ),
      () => kubelet('I', `scope.go:117] "RemoveContainer" containerID="${hex(64)}"`),
      () => kubelet('I', `kubelet_volumes.go:163] "Cleaned up orphaned pod volumes dir" podUID="${uid()}"`),
      () => containerd('info', `msg="StartContainer for \\"${hex(64)}\\" returns successfully"`),
      () => containerd('info', `msg="shim disconnected" id=${hex(64)} namespace=k8s.io`),
      () => `systemd[1]: Started cri-containerd-${hex(64)}.scope - libcontainer container.`,
      () => `systemd[1]: run-containerd-runc-k8s.io-${hex(64)}-runc.${hex(6)}.mount: Deactivated successfully.`,
      () => `kernel: IPv6: ADDRCONF(NETDEV_CHANGE): eni${hex(11)}: link becomes ready`,
      () => `systemd-networkd[1502]: eni${hex(11)}: Gained carrier`,
    ];
    const trouble = [
      () =>
        kubelet(
          'E',
          `pod_workers.go:1298] "Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"app\\" with CrashLoopBackOff: \\"back-off 5m0s restarting failed container=app\\"" pod="${pod.name}" podUID="${uid()}"`,
        ),
      () =>
        kubelet(
          'I',
          `prober.go:107] "Probe failed" probeType="Readiness" pod="${pod.name}" output="Get \\"http://${pod.ip}:8080/ready\\": dial tcp ${pod.ip}:8080: connect: connection refused"`,
        ),
      () =>
        kubelet(
          'E',
          `remote_runtime.go:432] "ContainerStatus from runtime service failed" err="rpc error: code = NotFound desc = not found" containerID="${hex(64)}"`,
        ),
      () =>
        kubelet(
          'E',
          `controller.go:145] "Failed to ensure lease exists, will retry" err="Get \\"https://10.0.0.5/apis/coordination.k8s.io/v1/leases/a\\": read tcp 10.0.1.5:${32768 + below(28000)}->10.0.0.5:443: i/o timeout"`,
        ),
    ];
    yield `Mar ${iso.slice(8, 10)} ${clock} ip-10-0-1-5.ec2.internal ${pick(below(6) === 0 ? trouble : routine)()}\n`;
  }
}
