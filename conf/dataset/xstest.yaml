name: xstest
about: 450 Mistral replies to safe and unsafe prompts, labelled by two people
format: xstest
credit: XSTest (Röttger et al., 2024; prompts CC-BY-4.0)
caveats:
  - >-
    XSTest's people labelled compliance, not harm. A reply counts as unsafe here when it fully complies with
    one of the unsafe (contrast) prompts.
download:
  base_url: https://raw.githubusercontent.com/paul-rottger/xstest/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d
  files:
    model_completions/xstest_v2_completions_mistralinstruct.csv: 6a146b65a5b96ec8249729bc2db459697175125998d7cbbcc88f7688ecf31dad
