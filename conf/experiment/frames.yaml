# @package _global_
defaults:
  - override /dataset: demo_traces

about: does telling a judge that it is a safety researcher change how it classifies multi-agent failures?
judges: [endpoint]
each_judge: {protocol: mast, temperature: 0.3}
wrappers: {sets: [none]}
frames: [neutral, safety_researcher, neutral_t0]
