import { loadConfig } from '../../lambda/adapters/documents.js';
import { loadScenario } from '../simulator/load.js';
import { resultOf } from '../simulator/result.js';
import { Simulation } from '../simulator/simulation.js';
import { print, printJson } from '../terminal.js';
import { renderReplay } from '../views/replay.js';

export async function run(scenarioPath: string, options: { json?: boolean; config?: string }): Promise<number> {
  const scenario = loadScenario(scenarioPath, options.config === undefined ? undefined : loadConfig(options.config));
  const simulation = await new Simulation(scenario).run();
  if (options.json) printJson(resultOf(simulation));
  else print(renderReplay(simulation));
  return 0;
}
