// Writes dist/types: the declarations that the package's two entries lead to, and no others.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const OUT = join(ROOT, 'dist/types');
/** Each entry, with the packages that its users are sure to have. */
const ENTRIES = { 'lambda/index.ts': [], 'infra/index.ts': ['aws-cdk-lib', 'constructs'] };

const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
const options = {
  ...ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT).options,
  ...{ noEmit: false, declaration: true, emitDeclarationOnly: true, rootDir: ROOT, outDir: OUT, noCheck: true },
};
// This runs on every install from source. The CDK's types take most of the time, and ours only name them.
const host = {
  ...ts.createCompilerHost(options),
  fileExists: (path) => !path.includes('/aws-cdk-lib/') && ts.sys.fileExists(path),
};
const program = ts.createProgram(
  Object.keys(ENTRIES).map((entry) => join(ROOT, entry)),
  options,
  host,
);

function declare(source, packages, done) {
  if (done.has(source)) return;
  done.add(source);
  program.emit(program.getSourceFile(source), (path, text) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    for (const { fileName } of ts.preProcessFile(text).importedFiles) {
      if (fileName.startsWith('.')) declare(join(dirname(source), fileName.replace(/\.js$/, '.ts')), packages, done);
      else if (!packages.includes(fileName.split('/')[0]))
        throw new Error(`${relative(ROOT, source)} puts ${fileName} in the public types, and users do not have it`);
    }
  });
}

rmSync(OUT, { recursive: true, force: true });
for (const [entry, packages] of Object.entries(ENTRIES)) declare(join(ROOT, entry), packages, new Set());
// They describe CommonJS bundles.
writeFileSync(join(OUT, 'package.json'), '{ "type": "commonjs" }\n');
