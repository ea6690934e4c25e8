import { loadConfig } from '../../lambda/adapters/documents.js';
import { loadScenario } from '../simulator/load.js';
import { resultOf } from '../simulator/result.js';
import { Simulation } from '../simulator/simulation.js';
import { print, printJson, warn } from '../terminal.js';
import { renderReplay } from '../views/replay.js';

export async function run(scenarioPath: string, options: { json?: boolean; config?: string }): Promise<number> {
  const scenario = loadScenario(scenarioPath, options.config === undefined ? undefined : loadConfig(options.config));
  const simulation = await new Simulation(scenario).run();
  const { world } = simulation;
  if (world.machines.length > 0 && !world.machines.some((machine) => world.homeOf(machine))) {
    const names = scenario.config.clusters.map(({ name }) => name).join(', ');
    warn(`no instance in ${scenarioPath} is tagged for a configured cluster (${names}).`);
  }
  if (options.json) printJson(resultOf(simulation));
  else print(renderReplay(simulation));
  return 0;
}
