// The examples of docs/deploying.md. Their types are checked against the installed package, by .ci/check-package.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { JoinWatch, readRepoFile, scratch, synth, synthesized } from './support.js';

const examples = (language: string) =>
  [...readRepoFile('docs/deploying.md').matchAll(/^```(\w+)\n(.*?)^```$/gms)]
    .filter(([, fenced]) => fenced === language)
    .map(([, , text], index) => ({ number: index + 1, text }));

it.each([{ number: 0, text: readRepoFile('joinwatch.yaml') }, ...examples('yaml')])(
  'configuration $number synthesizes without a warning',
  ({ number, text }) => {
    const configFile = join(scratch, `${number}.yaml`);
    writeFileSync(configFile, text);
    const { handler, warnings } = synth({ configFile });
    expect(handler('Reconciler', /- name: (\S+)/.exec(text)[1]).properties.Runtime).toBe('nodejs24.x');
    expect(warnings).toEqual([]);
  },
);

it.each(examples('ts'))('app $number synthesizes', async ({ text }) => {
  const modules = { 'joinwatch/cdk': { JoinWatch } };
  for (const [, name] of text.matchAll(/from '(aws-cdk-lib.*)'/g)) modules[name] = await import(name);
  const { code } = transformSync(text, { loader: 'ts', format: 'cjs' });
  const stack = new Function('require', `${code}; return stack;`)((name) => modules[name]);
  expect(synthesized(stack).one('EKS::AccessEntry').properties.ClusterName).toBe('prod');
});

it('gives every optional prop a default, and every prop a description', () => {
  const props = [
    ...(readRepoFile('infra/props.ts') + readRepoFile('infra/destination-props.ts')).matchAll(
      /(\/\*\*(?:(?!\*\/).)*\*\/)?\s*readonly (\w+)(\??):/gs,
    ),
  ];
  const faulty = props.filter(([, comment, , optional]) => !comment || comment.includes('@default') !== !!optional);
  expect(props.length).toBeGreaterThan(40);
  expect(faulty.map(([, , name]) => name)).toEqual([]);
});
