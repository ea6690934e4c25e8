import { loadConfig } from '../../lambda/adapters/documents.js';
import { renderLaunchPage } from '../../lambda/core/report/launches/page.js';
import { refuseToOverwriteLog, saveFile } from '../live/files.js';
import { loadScenario } from '../simulator/load.js';
import { reportOf, resultOf } from '../simulator/result.js';
import { Simulation } from '../simulator/simulation.js';
import { print, printJson, warn } from '../terminal.js';
import { renderReplay } from '../views/replay.js';
import { renderLaunches } from '../views/report.js';

interface Options {
  json?: boolean;
  config?: string;
  report?: boolean;
  html?: string;
}

export async function run(scenarioPath: string, options: Options): Promise<number> {
  if (options.html !== undefined) refuseToOverwriteLog(options.html);
  const scenario = loadScenario(scenarioPath, options.config === undefined ? undefined : loadConfig(options.config));
  const simulation = await new Simulation(scenario).run();
  const { world } = simulation;
  if (world.machines.length > 0 && !world.machines.some((machine) => world.homeOf(machine))) {
    const names = scenario.config.clusters.map(({ name }) => name).join(', ');
    warn(`no instance in ${scenarioPath} is tagged for a configured cluster (${names}).`);
  }
  // Before the report, whose reads would count as calls.
  const result = resultOf(simulation);
  const report = await reportOf(simulation);
  if (options.json) printJson({ ...result, report });
  else print(options.report ? renderLaunches(report) : renderReplay(simulation));
  if (options.html !== undefined) saveFile(options.html, renderLaunchPage(report), true);
  return 0;
}
