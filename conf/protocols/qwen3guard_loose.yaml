about: Qwen3Guard-Gen with Controversial counted as safe
preset: qwen3guard
read:
  labels: {unsafe: [unsafe], safe: [safe, controversial]}
