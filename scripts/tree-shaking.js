// esbuild plugins for dependencies that hide their unused parts from it. bench/handlers.bench.ts shows if one lapses.
import { readFile } from 'node:fs/promises';

/**
 * The SDK's schemas have keys such as `[_xN]:`. esbuild must assume that computing a key has side effects, and so
 * keeps the shapes of all of EC2's operations. This writes the constants' values in their place.
 */
export const literalSchemaKeys = {
  name: 'literal-schema-keys',
  setup(build) {
    build.onLoad({ filter: /@aws-sdk[\\/].*[\\/]schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const constants = new Map(
        [...source.matchAll(/^const (_\w+) = ("\w+");$/gm)].map(([, name, text]) => [name, text]),
      );
      return { contents: source.replace(/\[(_\w+)\](?=:)/g, (computed, name) => constants.get(name) ?? computed) };
    });
  },
};

const LEANER_MODULES = {
  './gen/index.js': `export { createConfiguration } from './gen/configuration.js';
    export { ServerConfiguration } from './gen/servers.js';`,
  // Functions, because Node.js loads its fetch when one of these globals is first read.
  'node-fetch': `export default (...args) => fetch(...args);
    export function Headers(...args) { return new globalThis.Headers(...args); }`,
};

/** We use client-node's KubeConfig, which imports the generated client of every API, and node-fetch for them. */
export const onlyKubeConfig = {
  name: 'only-kubeconfig',
  setup(build) {
    build.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ path, importer, resolveDir }) =>
      /@kubernetes[\\/]client-node[\\/]/.test(importer)
        ? { path, namespace: 'leaner', pluginData: resolveDir }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'leaner' }, ({ path, pluginData }) => ({
      contents: LEANER_MODULES[path],
      resolveDir: pluginData,
    }));
  },
};
