import { markup } from './markup.js';

export const STYLE = markup`
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --inset: #f3f4f7; --rule: #dde1e7; --ink: #191d24; --quiet: #59626f; --link: #0a58ca;
  --bad: #b8202e; --bad-wash: #fdeced; --good: #15703a; --good-wash: #e5f5ea; --unsure: #855600; --unsure-wash: #fdf2d6;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --card: #171b22; --inset: #20252e; --rule: #2e3540; --ink: #e4e8ee; --quiet: #9ca6b4; --link: #7db4ff;
    --bad: #ff8f94; --bad-wash: #3a1b20; --good: #62d18b; --good-wash: #142f20; --unsure: #edc05a; --unsure-wash: #352a10;
  }
}
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.unsure { --tone: var(--unsure); --wash: var(--unsure-wash); }
.neutral { --tone: var(--quiet); --wash: var(--inset); }

* { box-sizing: border-box; }
body {
  margin: 0; border-top: 5px solid var(--tone); background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Inter, Roboto, sans-serif; overflow-wrap: anywhere;
}
main { max-width: 70rem; margin: auto; padding: 1.75rem clamp(.75rem, 3vw, 2rem) 2rem; }
h1 { margin: .7rem 0 .4rem; font-size: clamp(1.5rem, 4vw, 2.1rem); line-height: 1.2; letter-spacing: -.02em; }
h2 { margin: 0 0 .7rem; font-size: 1rem; }
p, ul, ol, dl, dd { margin: 0; padding: 0; }
ul { list-style: none; }
a { color: var(--link); text-underline-offset: .18em; }
b { font-weight: 600; }
code, samp, time { font-family: var(--mono); font-size: .82rem; font-variant-ligatures: none; }
code { padding: .1em .35em; border-radius: 4px; background: var(--inset); -webkit-box-decoration-break: clone; box-decoration-break: clone; }
code, samp { white-space: pre-wrap; unicode-bidi: isolate; }
summary { cursor: pointer; }
section { margin-top: 1rem; padding: 1.1rem 1.25rem; border: 1px solid var(--rule); border-radius: 10px; background: var(--card); }
section > details:not(.log) { margin-top: .7rem; }
section > details:not(.log) > summary { color: var(--quiet); }
section > details:not(.log)[open] > summary { margin-bottom: .6rem; }
footer { margin-top: 1.25rem; font-size: .82rem; }
.quiet, dt, thead th, footer { color: var(--quiet); }

.summary { max-width: 56rem; font-size: 1.1rem; }
.tags { display: flex; flex-wrap: wrap; gap: .3rem .5rem; align-items: center; }
.tags > b { margin-right: .3rem; }
.tag { padding: .1rem .6rem; border: 1px solid var(--rule); border-radius: 1rem; font-size: .8rem; white-space: nowrap; }
.toned { border-color: transparent; background: var(--wash); color: var(--tone); font-weight: 600; }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin-top: 1.1rem; }
dt { font-size: .8rem; }
.figures { margin: .8rem 0; }
.figures dd { font-size: 1.5rem; font-weight: 600; line-height: 1.2; }

#stages { display: grid; grid-template-columns: repeat(8, 1fr); gap: .7rem .3rem; margin: 1.5rem 0 1.3rem; list-style: none; }
#stages li { padding-top: .4rem; border-top: 6px solid var(--rule); color: var(--quiet); font-size: .9rem; }
#stages a { color: inherit; }
#stages span { display: block; font-size: .8rem; }
#stages .passed { border-color: var(--good); color: var(--good); }
#stages .failed { border-color: var(--bad); color: var(--bad); }
#stages .passed span::before { content: '✓ '; }
#stages .failed span::before { content: '✕ '; }

.citations li + li { margin-top: .7rem; }
.citations p { margin-bottom: .2rem; font-size: .85rem; }
.citations samp { display: block; overflow: hidden; padding: .5rem .75rem; border-left: 3px solid var(--tone); background: var(--wash); }
#next-steps ol { margin-bottom: .7rem; padding-left: 1.4rem; }
#next-steps li { margin-top: .4rem; padding-left: .2rem; white-space: pre-line; }
#next-steps code { user-select: all; }
.pair { display: flex; flex-wrap: wrap; column-gap: 1rem; }
.pair > section { flex: 1 1 24rem; min-width: 0; }
.rows > li + li { margin-top: .6rem; padding-top: .6rem; border-top: 1px solid var(--rule); }
.checks > li { display: grid; grid-template-columns: 7.4rem 1fr; gap: .2rem .8rem; align-items: baseline; }
.checks .tag { text-align: center; }
#timeline ol { list-style: none; }
#timeline li { display: grid; grid-template-columns: 5.5rem 1fr; align-items: baseline; margin-top: .3rem; }
#timeline time { color: var(--quiet); }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem .75rem .35rem 0; text-align: left; vertical-align: baseline; }
thead th { font-size: .8rem; font-weight: 400; }
tbody th { font-weight: 600; overflow-wrap: normal; }
tbody tr { border-top: 1px solid var(--rule); }
ins { padding: .1em .2em; background: var(--unsure-wash); text-decoration: none; }

.log { overflow: hidden; margin-top: .6rem; border: 1px solid var(--rule); border-radius: 8px; }
.log > summary { padding: .5rem .8rem; background: var(--inset); }
.lines { padding: .3rem 0; }
[data-line] { display: flex; overflow: hidden; padding-right: .75rem; border-left: 3px solid transparent; font: .78rem/1.6 var(--mono); scroll-margin: 35vh; }
[data-line]::before { content: attr(data-line); flex: none; min-width: 7ch; margin-right: 2ch; color: var(--quiet); text-align: right; }
[data-line] samp { min-width: 0; font: inherit; }
.proof { border-color: var(--tone); background: var(--wash); }
.stage { border-color: var(--quiet); }
mark { background: none; color: inherit; }
[data-line]:target { outline: 2px solid var(--link); outline-offset: -2px; }
.fold > summary, .omitted { padding: .25rem .8rem .25rem 2.6rem; color: var(--quiet); font-size: .8rem; }
.fold > summary { color: var(--link); }
.omitted { font-style: italic; }

@media (max-width: 44rem) {
  section { padding: .9rem .8rem; }
  #stages { grid-template-columns: repeat(4, 1fr); }
  .checks > li { grid-template-columns: 1fr; justify-items: start; }
  [data-line]::before { min-width: 4ch; margin-right: 1ch; }
}
@media print {
  body { background: none; print-color-adjust: exact; }
  section:not(#logs) { break-inside: avoid; }
}
`;
