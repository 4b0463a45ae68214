#pragma once

#include <string_view>

namespace opsieve {

inline constexpr std::string_view kHtmlStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --faint: #59636e; --line: #d1d9e0;
  --panel: #f6f8fa; --bad: #b3261e; --good: #1a7236; --open: #8a5a00; --bar: #cfe3fb; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181d; --ink: #e4e9ee; --faint: #9aa5b1; --line: #39414b; --panel: #1d232a;
    --bad: #ff8a80; --good: #6fd58c; --open: #e8b84e; --bar: #24456e; }
}
body { margin: 0 auto; padding: 1.5rem 1rem 3rem; max-width: 62rem; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.45rem; margin: 0 0 .75rem; }
h2 { font-size: 1.2rem; margin: 2.25rem 0 .5rem; border-bottom: 1px solid var(--line); }
h3 { font-size: 1.05rem; margin: 0 0 .5rem; }
a { color: inherit; }
pre, code { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: .5rem 0; padding: .6rem .8rem; background: var(--panel); border-radius: 6px;
  white-space: pre-wrap; }
.evidence, .bad, .passes { color: var(--bad); }
.good { color: var(--good); }
.open, .depends { color: var(--open); }
.faint { color: var(--faint); font-size: 13px; margin: .2rem 0; }
.command { user-select: all; }
article { margin: 1rem 0; padding: 1rem; border: 1px solid var(--line); border-radius: 8px; }
.wide { overflow-x: auto; max-width: 100%; }
table { border-collapse: collapse; margin: .5rem 0; }
th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top; }
th { overflow-wrap: normal; }
thead th { border-bottom: 1px solid var(--line); font-weight: 600; }
tbody th { font-weight: 400; }
.facts th, .coverage tbody th { color: var(--faint); white-space: nowrap; }
.facts td { white-space: pre-wrap; }
.findings td, .tolerances td { overflow-wrap: break-word; }
.numbers td, .numbers thead th + th { text-align: right; font-variant-numeric: tabular-nums; }
.numbers th, .numbers td { white-space: nowrap; }
figure { margin: 1rem 0; }
.beside { display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: flex-start; }
.map { margin-top: .75rem; max-width: 100%; }
svg { display: block; max-width: 100%; border: 1px solid var(--line); box-sizing: border-box; }
svg path { stroke: var(--page); stroke-width: .5; vector-effect: non-scaling-stroke;
  pointer-events: none; }
rect { fill: var(--fill); shape-rendering: crispEdges; }
.swatch { display: inline-block; width: .8em; height: .8em; margin-right: .5em;
  background: var(--fill); }
.right { --fill: var(--line); } .e0 { --fill: #f2c230; } .e1 { --fill: #f5a623; }
.e2 { --fill: #f58220; } .e3 { --fill: #ee5f22; } .e4 { --fill: #dd3b27; }
.e5 { --fill: #c41e3a; } .e6 { --fill: #a3124f; } .e7 { --fill: #7b3fd1; }
summary { cursor: pointer; font-weight: 600; margin-top: .75rem; }
.choice { display: inline-block; margin: 0 .3rem .25rem 0; padding: 0 .5rem; border-radius: 4px;
  border: 1px solid var(--line); font-size: 13px;
  background: linear-gradient(90deg, var(--bar) var(--share), transparent var(--share)); }
.choice i { font-style: normal; color: var(--faint); margin-left: .4em; }
)css";

}  // namespace opsieve
