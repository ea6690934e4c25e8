import { dirname, resolve } from 'node:path';
import { readDocument, readText } from '../../lambda/adapters/documents.js';
import type { Config } from '../../lambda/core/config/config.js';
import { parseConfig } from '../../lambda/core/config/parse.js';
import { refusal, validate } from '../../lambda/core/config/validate.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { scenarioSchema, type WrittenScenario } from './scenario.js';

export interface Scenario extends Omit<WrittenScenario, 'config'> {
  config: Config;
}

/** `config`, if given, is used instead of the scenario's own. */
export function loadScenario(path: string, config?: Config): Scenario {
  const texts = new Map<string, string>();
  const readLog = (file: string) => {
    const text = texts.get(file) ?? readText(resolve(dirname(path), file.replaceAll('\\', '/')));
    texts.set(file, text);
    return text;
  };
  return parseScenario(readDocument(path), path, readLog, config);
}

export function parseScenario(
  raw: unknown,
  origin: string,
  readLog: (path: string) => string,
  config?: Config,
): Scenario {
  const written = validate(scenarioSchema, raw, origin);
  if (!config && written.config === undefined)
    throw refusal(origin, [{ path: ['config'], message: 'missing; write one, or pass --config.' }]);
  const instances = written.instances.map((instance, index) => {
    const logs = Object.entries(instance.logs).map(([name, path]): [string, string] => {
      try {
        return [name, readLog(path)];
      } catch (error) {
        throw error instanceof InputError
          ? refusal(origin, [{ path: ['instances', index, 'logs', name], message: error.message }])
          : error;
      }
    });
    return { ...instance, logs: Object.fromEntries(logs) };
  });
  return { ...written, instances, config: config ?? parseConfig(written.config, `${origin}: config`) };
}
