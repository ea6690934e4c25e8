#!/usr/bin/env node
import { runProgram } from './program.js';

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    // The reader has seen enough, as with `| head`. The command's own exit code still stands.
    if (error.code === 'EPIPE') return;
    if (stream === process.stdout) process.stderr.write(`joinwatch: cannot write the result: ${error.message}\n`);
    process.exit(2);
  });
}

process.exitCode = await runProgram(process.argv.slice(2));

// A pipe whose input was refused may stay open for ever. This fires only if something still holds the process.
setTimeout(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())), 100).unref();
