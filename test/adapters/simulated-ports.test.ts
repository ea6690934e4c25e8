import { parseScenario } from '../../cli/simulator/load.js';
import { Simulation } from '../../cli/simulator/simulation.js';
import { MINUTE } from '../../lambda/core/util/time.js';
import { describePorts, FLEET } from './port-contract.js';

describePorts(() => {
  const member = { group: FLEET.group, tags: FLEET.tags, publicIp: true, userData: null };
  const instances = [
    { ...member, readyAt: '30s' },
    { ...member, registerAt: '30s' },
    { ...member, logs: { console: 'console', kubelet: 'kubeletLog' } },
  ];
  const scenario = parseScenario({ config: { clusters: [{ name: 'demo' }] }, instances }, 'fleet', (log) => FLEET[log]);
  const simulation = new Simulation(scenario);
  const { world } = simulation;
  const [joined, notReady, stuck] = world.machines.map(({ id }) => id);
  world.time = MINUTE;
  return {
    joined,
    notReady,
    stuck,
    ports: simulation.reconcilers[0].ports,
    settle: () => (world.time += MINUTE),
    drainQueue: () => simulation.queue.splice(0),
  };
});
