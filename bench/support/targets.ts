const shown = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** Prints a figure beside its limit, and makes the benchmark fail if it is over. */
export function atMost(what: string, figure: number, limit: number): void {
  const met = figure <= limit;
  if (!met) process.exitCode = 1;
  console.log(`  ${met ? 'ok  ' : 'MISS'} ${what}: ${shown(figure)} (at most ${shown(limit)})`);
}
