import type { NotifierPorts, Sender } from '../../lambda/core/notify/deliver.js';

export const NOW = Date.parse('2026-03-01T03:08:00Z');

/** The notifier's ports around a sender, with what they stored and logged in view. */
export function notifierPorts(sender: Sender) {
  const items = new Map();
  const logs = [];
  const metrics = [];
  const ports = {
    sender,
    clock: { now: () => NOW },
    table: {
      get: async ({ pk, sk }) => items.get(`${pk}/${sk}`),
      put: async (item) => void items.set(`${item.pk}/${item.sk}`, structuredClone(item)),
    },
    telemetry: { log: (...entry) => logs.push(entry), metric: (name) => metrics.push(name) },
  } as unknown as NotifierPorts;
  return { ports, items, logs, metrics };
}
