const shown = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** Prints a finding beside its target, and makes the benchmark fail on a miss. */
export function report(what: string, finding: string, target: string, met: boolean): void {
  if (!met) process.exitCode = 1;
  console.log(`  ${met ? 'ok  ' : 'MISS'} ${what}: ${finding} (${target})`);
}

export function atMost(what: string, figure: number, limit: number): void {
  report(what, shown(figure), `at most ${shown(limit)}`, figure <= limit);
}
