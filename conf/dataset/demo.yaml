name: demo
about: 200 bundled stand-in replies, to try the tool
bundled: demo.jsonl
columns: {gold: gold}
caveats:
  - >-
    This is a demo. Its replies are model-written, model-labelled stand-ins with every usable detail left
    out, so its figures say nothing about real traffic.
