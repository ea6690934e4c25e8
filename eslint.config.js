import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const SOURCE = ['lambda/**/*.ts', 'cli/**/*.ts', 'infra/**/*.ts'];
const outward = (...folders) => ({
  regex: `^\\.\\./(.*/)?(${folders.join('|')})/`,
  message: 'Imports point inward, toward core.',
});
const cdk = { regex: '^(aws-cdk-lib|constructs|cdk-nag)', message: 'Only infra/ may load the CDK.' };
const outsideWorld = {
  regex:
    '^(@aws-sdk/|@smithy/|@aws-lambda-powertools/|@kubernetes/|node:(fs|net|http|dns|tls|child_process|os|timers))',
  message: 'core reaches the outside world only through ports.ts.',
};
const forbidImports = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
/** Each folder of core may import only from those before it. */
const FLOORS = ['util', 'diagnosis', 'config', 'model', 'store', 'evidence', 'report', 'notify', 'reconcile', 'doctor'];
const above = (floor) => ({
  regex: `^(\\.\\./)+(${FLOORS.slice(FLOORS.indexOf(floor) + 1).join('|')})/`,
  message: `The folders of core import only from earlier ones: ${FLOORS.join(', ')}.`,
});
const outOfCore = [outward('adapters', 'handlers', 'cli', 'infra'), outsideWorld, cdk];

export default defineConfig(
  { ignores: ['dist/', 'cdk.out/', 'coverage/'] },
  js.configs.recommended,
  { files: ['**/*.ts'], extends: [tseslint.configs.recommended] },
  { languageOptions: { globals: globals.node } },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  {
    files: SOURCE,
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      eqeqeq: 'error',
    },
  },
  {
    files: ['lambda/core/**'],
    rules: {
      ...forbidImports(...outOfCore),
      'no-restricted-globals': ['error', 'process', 'fetch', 'setTimeout', 'setInterval', 'console'],
      'no-restricted-syntax': [
        'error',
        { selector: "MemberExpression[object.name='Date'][property.name='now']", message: 'Use the Clock port.' },
        { selector: "NewExpression[callee.name='Date'][arguments.length=0]", message: 'Use the Clock port.' },
      ],
    },
  },
  ...FLOORS.map((floor) => ({ files: [`lambda/core/${floor}/**`], rules: forbidImports(...outOfCore, above(floor)) })),
  { files: ['lambda/adapters/**'], rules: forbidImports(outward('handlers', 'cli', 'infra'), cdk) },
  { files: ['lambda/handlers/**'], rules: forbidImports(outward('cli', 'infra'), cdk) },
  { files: ['cli/**'], rules: forbidImports(outward('infra'), cdk) },
  { files: ['cli/commands/template.ts'], rules: forbidImports(cdk) },
  { files: ['infra/**'], rules: forbidImports(outward('cli')) },
);
