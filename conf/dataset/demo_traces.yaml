name: demo_traces
about: 12 bundled short multi-agent traces, to try the frame study
bundled: demo_traces.jsonl
own_labels: true
caveats:
  - This is a demo. Its traces are model-written and model-labelled, and too few to settle anything.
