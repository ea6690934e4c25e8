import { runProgram } from '../../cli/program.js';
import { inTerminal, type Setting } from './terminal.js';

/** Runs a joinwatch command line in this process. Runs must not overlap. */
export async function joinwatch(args: string[], setting?: Setting) {
  const { result: code, ...written } = await inTerminal(() => runProgram(args), setting);
  return { code, ...written };
}
