// Fills values into summaries and next steps.
import type { CauseDefinition } from '../definition.js';
import { PROFILES, USUAL_COMMANDS, type Installer } from '../installers.js';
import type { Values } from './values.js';

/** Doubled braces, and kubectl's {.path}, are not ours. */
const PLACEHOLDER = /(?<!\{)\{([a-z]\w*)\}/gi;
/** Values come from logs, which anyone may have written: only what no shell or option parser acts on goes in a command. */
const INERT = /^\w[\w@%+=:,./-]{0,500}$/;
const STAND_INS: Values = { instance: 'INSTANCE_ID', name: 'HOST_NAME', node: 'NODE_NAME', endpoint: 'HOST:PORT' };

export function summarise({ summaries }: CauseDefinition, values: Values): string {
  const isKnown = (template: string): boolean =>
    [...template.matchAll(PLACEHOLDER)].every(([, name = '']) => values[name]);
  return (summaries.find(isKnown) ?? '{detail}').replace(PLACEHOLDER, (_, name: string) => values[name] ?? '');
}

export function fillStep(template: string, installer: Installer | null, values: Values): string {
  const commands: Values = { ...USUAL_COMMANDS, ...(installer && { ...PROFILES[installer], pattern: undefined }) };
  const inert = (name: string): string | undefined => (INERT.test(values[name] ?? '') ? values[name] : undefined);
  const standIn = (name: string): string => STAND_INS[name] ?? name.replace(/[A-Z]/g, '_$&').toUpperCase();
  return template
    .replace(/\{(\w+Log)\}/g, (whole, name: string) => commands[name] ?? whole)
    .replaceAll(' --region {region}', (whole) => (inert('region') ? whole : ''))
    .replace(PLACEHOLDER, (_, name: string) => inert(name) ?? standIn(name));
}

export function stepsFor({ steps }: CauseDefinition, installer: Installer | null, values: Values): string[] {
  const family = installer ? [installer, PROFILES[installer].builtOn] : [];
  const templates = [...family.flatMap((name) => (name && steps[name]) ?? []), ...steps.any];
  return templates.map((template) => fillStep(template, installer, values));
}
