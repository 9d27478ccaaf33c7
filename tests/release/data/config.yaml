version: 1
name: cycles
roots: [kb]
keys-from: [search-for, keywords]
stopwords:
  replace: [a, about, can, how, i, is, long, my, that, the, what, where, who, why, please]
  add: [kindly]
  remove: [long]
gold: [kb/questions.tsv]
select: [E, K01, W06, W07]
extend-select: [W03]
ignore: [E04]
rules:
  E01: warning
  thin-keyword-line: {severity: error, minimum: 4, target: 9}
overrides:
  - paths: ["kb/*/drafts/"]
    select: [E01, K01, W06]
    extend-select: [W07]
    ignore: [W06]
    rules:
      K01: error
exclude: [archive/]
fail-on: error
baseline: known-findings.json
gate:
  strict: true
  overlap-tolerance: 0.25
  allow: {lost: 1, demoted: 2, misrouted: 3, baited: 4, overlap: 5}
  takeovers: fail
  metrics: {mrr: 0.5, fused-recall@5: 0.75}
